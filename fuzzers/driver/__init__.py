"""Builds the fuzz targets and runs the engines: `./build.sh fuzz --help`."""
