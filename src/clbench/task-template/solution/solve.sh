#!/bin/bash
# Usage: solve.sh [ROOT], where ROOT holds app/ and logs/.
exec python3 -B "$(dirname "$0")/oracle.py" "${1:-/}"
