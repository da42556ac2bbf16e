# For projects/perfdecode/ in OSS-Fuzz's repository. The applicant fills in each FILL_IN, here and
# in the Dockerfile. The contact must be a committer's Google account.
homepage: FILL_IN_HOMEPAGE
main_repo: FILL_IN_REPOSITORY
primary_contact: FILL_IN_CONTACT
language: c
base_os_version: ubuntu-24-04
sanitizers:
  - address
  - undefined
  - memory
fuzzing_engines:
  - libfuzzer
  - afl
