#!/usr/bin/env bash
exec "$SRC/perfdecode/build.sh"
