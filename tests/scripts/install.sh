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
cp "$prefix"/share/krill/examples/cavity.[ch] .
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

# A project with its own rules, which uses MPI in a file that is compiled with nothing but CC.
echo '#include <mpi.h>
int ranks(void) { int n; MPI_Comm_size(MPI_COMM_WORLD, &n); return n; }' >ranks.c
cat >hello.c <<'END'
#include <petsc.h>
#include <petscconf.h>
#include <petscconfiginfo.h>
#include <petscversion.h>
int ranks(void);
int main(int argc, char **argv) {
  PetscCall(PetscInitialize(&argc, &argv, NULL, NULL));
  PetscCall(PetscPrintf(PETSC_COMM_WORLD, "hello from %d\n%s\n", ranks(), petscconfigureoptions));
  return PetscFinalize();
}
END
{ echo 'extern "C" int ranks(void);'; cat hello.c; echo 'std::string text(40, 0);'; } >hello.cpp
cat >own.mk <<'END'
include ${PETSC_DIR}/lib/petsc/conf/petscvariables
include ${PETSC_DIR}/lib/petsc/conf/variables
include ${PETSC_DIR}/lib/petsc/conf/rules
include ${PETSC_DIR}/lib/petsc/conf/test
all:
	${CC} ${CC_FLAGS} -c ranks.c
	${AR} ${AR_FLAGS} libranks.${AR_LIB_SUFFIX} ranks.o && ${RANLIB} libranks.a
	${OMAKE} -f own.mk hello.o
	${CLINKER} -o hello hello.o libranks.a ${PETSC_TS_LIB}
	${MPIEXEC} -n 2 ./hello
hello.o: hello.c
	${PETSC_COMPILE_SINGLE} -Werror $<
cxx:
	${CXX} -show
	${CXX} ${CXX_FLAGS} ${CCPPFLAGS} -Wall -Wextra -Wconversion -Wundef -Werror -c hello.cpp -o cxx.o
	${CLINKER} -o cxx cxx.o libranks.a ${PETSC_SYS_LIB}
END
petsc_make() {
  MAKEFLAGS='' timeout 60 make -s PETSC_DIR="$PETSC_DIR" PETSC_ARCH=any "$@" >out 2>err || fail "make $*"
  [[ ! -s err ]] || fail "make $* warns"
}
petsc_make -f own.mk
printed 'hello from 2'
printed "^--prefix=$prefix"
! has c++ || petsc_make -f own.mk cxx
pass its compilers, launcher and tools are those of the MPI

petsc_make -C "$PETSC_DIR" getincludedirs getlinklibs
read -ra flags < <(xargs <out)
cc hello.c ranks.c "${flags[@]}" -o asked
"$PETSC_DIR/bin/mpicc" hello.c ranks.c -I"$PETSC_DIR/include" -L"$PETSC_DIR/lib" -Wl,-rpath,"$PETSC_DIR/lib" -lpetsc -o plain
read -ra flags < <(PKG_CONFIG_PATH=$PETSC_DIR/lib/pkgconfig pkg-config --cflags --libs petsc)
cc hello.c ranks.c "${flags[@]}" -o configured
for program in asked plain configured; do
  run 2 ./$program
  printed 'hello from 2'
done
grep -q '^#define PETSC_VERSION_MINOR 26' "$PETSC_DIR/include/petscversion.h" || fail petscversion.h
grep -q '^#define PETSC_USE_REAL_DOUBLE 1' "$PETSC_DIR/include/petscconf.h" || fail petscconf.h
for library in "$prefix"/lib/libkrill*.so.*; do
  [[ $library -ef $PETSC_DIR/lib/${library##*/} ]] || fail "$library is not beside libpetsc.so"
done
pass configure scripts find what they ask for

if grep -q 'KRILL_BUILT_ON_OPEN_MPI 0' "$prefix/include/krill/krillconf.h"; then
  ! cc -DOPEN_MPI -fsyntax-only hello.c "${flags[@]}" 2>err || fail "the header of another MPI is accepted"
  grep -q 'not of the MPI that Krill was built on' err || fail "no word of the other MPI"
  pass the header of another MPI is refused
fi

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
