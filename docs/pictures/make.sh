#!/bin/sh
# Draws the tutorial's pictures by running the commands that it shows.
#
# Usage: sh docs/pictures/make.sh [FOLDER]
# The pictures go to FOLDER/pictures, by default docs/pictures. `downslope` must be on the PATH.
set -eu
docs=$(cd "$(dirname "$0")/.." && pwd)
target=${1:-$docs}/pictures
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

mkdir -p "$work/pictures" "$target"
cp "$docs/tea.csv" "$work"
grep '^downslope .* --plot pictures/' "$docs/tutorial.md" | while read -r command; do
    (cd "$work" && eval "$command" > /dev/null)
done
mv "$work"/pictures/* "$target"
