#!/bin/sh
# Usage: known_sample_test.sh KNOWN_TEST
# Checks the description of every known fault, and runs the sixteenth of them whose id ends in 0.
exec "$1" --gtest_filter="${TESTBRIDGE_TEST_ONLY:-*.IsDescribed*:*.StillOccurs/*0}"
