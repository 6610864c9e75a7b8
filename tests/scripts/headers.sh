# Each public header compiles alone, in every language that programs use.
# shellcheck source=../common.bash
. "$(dirname "$0")/../common.bash"
needs_source
read -ra mpi < <(sed -n 's/^MPI_CFLAGS :=//; T; s/-I/-isystem /g; p' "$SOURCE/config.mk")
flags=(-fsyntax-only -pedantic -Wall -Wextra -Werror -I"$SOURCE/include/krill" -I"$BUILD/include" "${mpi[@]}")

for header in "$SOURCE"/include/krill/*.h; do
  [[ $header == *cuda.h ]] || echo "#include <${header##*/}>
int used;" >"$(basename "$header" .h).c"
done
cc -std=c11 "${flags[@]}" ./*.c >out 2>err || fail "a header alone, as C11"
pass each header compiles alone

cc -std=c99 "${flags[@]}" krill.c >out 2>err || fail C99
if has c++; then
  c++ -x c++ -std=c++11 "${flags[@]}" krill.c >out 2>err || fail C++11
fi
pass the headers compile as C99 and as C++

cc -E -P "${flags[@]:5}" krill.c | tr '\n;' ' \n' | sed -nE 's/^.*visibility\("default"\)\)\)([^([]*[ *])(\w+) *([([].*)?$/\2/p' |
  sort -u >declared
nm -D --defined-only "$BUILD/lib/libkrill.so" | cut -d ' ' -f 3 | sort -u >defined
[[ $(wc -l <declared) -gt 500 && -z $(comm -23 declared defined) ]] || fail "declared, but not defined: $(comm -23 declared defined)"
pass all that they declare is in the library
