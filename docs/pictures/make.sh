#!/bin/sh
# Draws the tutorial's pictures by running the commands that it shows, and those of the worked cases.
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

draw_case() {
    name=$1 formula=$2
    shift 2
    downslope fit "$formula" "$docs/../examples/$name.csv" "$@" --plot "$work/pictures/$name.svg" > /dev/null
}
draw_case compounds "effect ~ doseresponse(dose, bottom, top, ec50[compound], slope)" --log-x \
    --derive "shift = ec50[beta]/ec50[alpha]"
draw_case spectrum "signal ~ gauss(nm, h1, c1, s1) + gauss(nm, h2, c2, s2) + base" \
    --derive "ratio = h1*s1/(h2*s2)" --derive "fwhm1 = 2.3548 s1"
draw_case photons "counts ~ a*exp(-ns/tau) + b" --noise poisson
draw_case calibration "absorbance ~ a + b*conc" --noise robust
mv "$work"/pictures/* "$target"
