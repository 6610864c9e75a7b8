# The manual's programs, commands, links and names.
# shellcheck source=../common.bash
. "$(dirname "$0")/../common.bash"
needs_source
pages=("$SOURCE"/*.md "$SOURCE"/docs/*.md "$SOURCE/tests/README.md")

make --silent -C "$SOURCE" BUILD="$BUILD" install PREFIX="$PWD/prefix" >out 2>err || fail "make install"
export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig

mpiexec() {
  command "$MPIEXEC" "$@"
}

# A listing that starts with /* NAME.c */ is a whole program.
awk '/^```/ { file = "" } /^\/\* [a-z]+\.c \*\/$/ { file = $2 } file { print >file }' "${pages[@]}"
# In a console listing, each line that is not a command is part of the last command's output.
while read -r -u 3 line; do
  if [[ $line == '$ '* ]]; then
    eval "${line#$ }" >out 2>err || fail "$line"
    [[ ! -s err ]] || fail "a warning from $line"
  else
    grep -qF -- "$line" out || fail "no '$line' in the output"
  fi
done 3< <(awk '/^```/ { inside = $0 == "```console"; next } inside' "${pages[@]}")
[[ -s plate.png ]] || fail "the tutorial was not run"
pass "the programs of the manual print what it says"

ln -s "$BUILD" build
while read -r -u 3 line; do
  eval "$line -da_refine 1 -device_backend $DEVICE" >out 2>err || fail "$line"
done 3< <(grep -hE '^    mpiexec -n [0-9] build/examples/cavity ' "${pages[@]}")
pass "its commands for the cavity run, on a small grid"

for page in "${pages[@]}"; do
  while IFS='#' read -r file anchor; do
    target=${file:+$(dirname "$page")/$file}
    [[ -e ${target:=$page} ]] || fail "$page links to the missing $file"
    [[ ! $anchor ]] || sed -nE 's/^#+ //p' "$target" | tr -d '`:,.' | tr 'A-Z ' 'a-z-' | grep -x -- "$anchor" >/dev/null ||
      fail "$page links to the missing heading $file#$anchor"
  done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
done
while read -r path; do
  [[ -e $SOURCE/$path ]] || fail "the manual names the missing $path"
done < <(grep -ohP '\x60\K(src|include|examples|tools|tests|bench)/[\w/.-]+(?=\x60)' "${pages[@]}")
pass "its links and paths lead somewhere"

missing=$(grep -ohP --exclude=petsc.md '\x60\K(Krill|Petsc|Vec|Mat|DM|KSP|PC|SNES)[A-Z]\w+' "${pages[@]}" | sort -u |
  grep -vxFf <(grep -ohE '\w+' -r "$SOURCE"/{include,src} | sort -u) || true)
[[ ! $missing ]] || fail "the manual names the missing $missing"
pass "the functions that it names exist"
