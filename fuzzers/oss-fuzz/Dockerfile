# For projects/perfdecode/ in OSS-Fuzz's repository. The checkout brings its own build.sh.
FROM gcr.io/oss-fuzz-base/base-builder:ubuntu-24-04
RUN apt-get update && apt-get install -y --no-install-recommends xz-utils
RUN git clone --depth 1 FILL_IN_REPOSITORY $SRC/perfdecode
RUN $SRC/perfdecode/fuzzers/fetch-sources.sh $SRC && cp $SRC/perfdecode/build.sh $SRC/
WORKDIR $SRC/perfdecode
