# shellcheck source=../common.bash
. "$(dirname "$0")/../common.bash"
needs_source
prefix=$PWD/prefix
export PKG_CONFIG_PATH=$prefix/lib/pkgconfig

krill_make() {
  make --silent -C "$SOURCE" BUILD="$BUILD" "$@" >out 2>err || fail "make $*"
}

solves_the_cavity() {
  run 2 "$1" -da_refine 2 -pc_type mg -snes_converged_reason
  printed 'converged due to CONVERGED_FNORM'
}

krill_make install PREFIX="$prefix" DESTDIR="$PWD/staged"
[[ ! -e $prefix ]] || fail "DESTDIR was ignored"
mv "staged$prefix" "$prefix"
! grep -rlI -e "$BUILD" -e "$SOURCE/include" -e "$PWD/staged" "$prefix" || fail "installed files name the build tree"
[[ -z $(find "$prefix"/{lib,lib/pkgconfig,include} -maxdepth 1 -iname '*petsc*') ]] || fail "PETSc is shadowed"
readelf -d "$prefix/lib/libkrill.so" | grep -q 'SONAME.*libkrill\.so\.[0-9]' || fail "no versioned soname"
cp "$prefix/share/krill/examples/cavity.c" .
pass make install stages under DESTDIR

read -ra flags < <(pkg-config --cflags --libs krill)
cc cavity.c "${flags[@]}" -o shared
solves_the_cavity ./shared
read -ra flags < <(pkg-config --cflags --libs --static krill | sed 's/-lkrill/-l:libkrill.a/')
cc cavity.c "${flags[@]}" -o static
solves_the_cavity ./static
pass pkg-config links the shared and the static library

cat >CMakeLists.txt <<'END'
cmake_minimum_required(VERSION 3.16)
project(cavity C)
find_package(Krill 0.1 REQUIRED)
add_executable(cavity cavity.c)
target_link_libraries(cavity Krill::krill)
END
if has cmake; then
  { cmake -B cmake -DCMAKE_PREFIX_PATH="$prefix" && cmake --build cmake; } >out 2>err || fail cmake
  solves_the_cavity cmake/cavity
  pass CMake finds Krill::krill
fi

PETSC_DIR=$(pkg-config --variable=petsc_dir krill)
cat >makefile <<'END'
include ${PETSC_DIR}/lib/petsc/conf/variables
include ${PETSC_DIR}/lib/petsc/conf/rules
linked: cavity.o
	${CLINKER} -o $@ $^ ${PETSC_LIB}
END
{ MAKEFLAGS='' make PETSC_DIR="$PETSC_DIR" && MAKEFLAGS='' make PETSC_DIR="$PETSC_DIR" cavity; } >out 2>err || fail "the makefile"
solves_the_cavity ./linked
solves_the_cavity ./cavity
pkg-config --atleast-version=3.26 "$PETSC_DIR/lib/pkgconfig/PETSc.pc" || fail PETSc.pc
pass a makefile written for PETSc works

if [[ $(pkg-config --variable=cudacompiler krill) ]]; then
  cat >own.cu <<'END'
#include <krill.h>
#include <petscdevice_cuda.h>
__global__ void root(PetscScalar *x) { x[threadIdx.x] = PetscSqrtScalar(x[threadIdx.x]); }
int main() {
  root<<<1, 32, 0, PetscDefaultCudaStream>>>(NULL);
  PetscCallCUDA(WaitForCUDA());
  return 0;
}
END
  MAKEFLAGS='' make PETSC_DIR="$PETSC_DIR" own >out 2>err || fail "a program with a CUDA kernel"
  ! readelf -d linked | grep cudart || fail "a program without kernels needs CUDA"
  pass it also builds a program with a CUDA kernel
fi

krill_make uninstall PREFIX="$prefix"
[[ -z $(find "$prefix" -not -type d) ]] || fail "left behind: $(find "$prefix" -not -type d)"
pass make uninstall removes every file

has dpkg-deb || exit 0
krill_make deb
dpkg-deb --extract "$BUILD"/krill_*.deb root
read -ra flags < <(pkg-config --define-variable=prefix="$PWD/root/usr" --cflags --libs root/usr/lib/pkgconfig/krill.pc)
cc cavity.c "${flags[@]}" -o packaged
solves_the_cavity ./packaged
pass the Debian package holds a working library
