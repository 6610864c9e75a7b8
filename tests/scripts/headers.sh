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

cat >exceptions.cpp <<'END'
extern "C" {
#include <petscsys.h>
}
static PetscErrorCode fail() {
  SETERRQ7(PETSC_COMM_SELF, PETSC_ERR_USER, "%d%d%d%d%d%d%d", 1, 2, 3, 4, 5, 6, 7);
}
static PetscErrorCode there_and_back(PetscOptionItems PetscOptionsObject) {
  PetscCallCXX(CHKERRXX(fail()));
  PetscOptionsHead(PetscOptionsObject, "Not reached");
  PetscOptionsTail();
  return PETSC_SUCCESS;
}
int main(int argc, char **argv) {
  const char *message;
  PetscCallThrow(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscPushErrorHandler(PetscReturnErrorHandler, NULL));
  const PetscErrorCode code = there_and_back(NULL);
  PetscCall(PetscErrorMessage(code, NULL, &message));
  errno = ENOENT;
  printf("%d %s\n", code == PETSC_ERR_LIB, std::string(message).c_str());
  return PetscFinalize();
}
END
if has c++; then
  read -ra libraries < <(sed -n 's/^MPI_LIBS :=//p' "$SOURCE/config.mk")
  c++ exceptions.cpp "${flags[@]:1}" -L"$BUILD/lib" -Wl,-rpath,"$BUILD/lib" -lkrill "${libraries[@]}" -o exceptions >out 2>err || fail C++
  run 1 ./exceptions
  printed '^1 1234567$'
  pass errors become C++ exceptions, and exceptions errors
fi

cc -E -P "${flags[@]:5}" krill.c | tr '\n;' ' \n' | sed -nE 's/^.*visibility\("default"\)\)\)([^([]*[ *])(\w+) *([([].*)?$/\2/p' |
  sort -u >declared
nm -D --defined-only "$BUILD/lib/libkrill.so" | cut -d ' ' -f 3 | sort -u >defined
[[ $(wc -l <declared) -gt 500 && -z $(comm -23 declared defined) ]] || fail "declared, but not defined: $(comm -23 declared defined)"
pass all that they declare is in the library
