# The image that ClusterFuzzLite builds the fuzzers in. The product's own is at the top.
FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends bzip2 patch xz-utils
COPY . $SRC/perfdecode
RUN $SRC/perfdecode/fuzzers/fetch-sources.sh $SRC
WORKDIR $SRC/perfdecode
COPY .clusterfuzzlite/build.sh $SRC/
