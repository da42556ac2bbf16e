"""The test runner behind `./build.sh test`."""
