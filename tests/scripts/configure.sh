# How configure treats CUDA toolkits and optional packages, with stand-ins for them.
# shellcheck source=../common.bash
. "$(dirname "$0")/../common.bash"
needs_source
cp "$SOURCE/configure" .

# toolkit NAME RELEASE STATUS_OF_A_COMPILE
toolkit() {
  mkdir -p "$1/bin" "$1/include"
  touch "$1/include/cusparse.h" "$1/include/cublas_v2.h"
  cat >"$1/bin/nvcc" <<END
#!/bin/sh
case \$1 in
--version) echo 'Cuda compilation tools, release $2, V$2.1' ;;
--list-gpu-code) printf 'sm_%s\n' 50 61 70 72 75 80 86 89 90 100 ;;
*) echo 'error: unsupported GNU version' && exit $3 ;;
esac
END
  chmod +x "$1/bin/nvcc"
}
toolkit good 12.8 0
toolkit old 11.8 0
toolkit picky 12.0 1

configure() {
  ./configure --with-mpi-dir="$mpi" "$@" >out 2>err
}
mpi=$PWD/mpi launcher=$(command -v "$MPIEXEC")
mkdir -p mpi/bin
ln -s "$launcher" mpi/bin/mpiexec
printf '#!/bin/sh\nexec %s "$@"\n' "${launcher%mpiexec*}mpicc${launcher##*mpiexec}" >mpi/bin/mpicc
chmod +x mpi/bin/mpicc

configure --with-cuda-dir=good || fail "a good toolkit"
grep -qx 'CUDA_ARCH := 70 80 90 100' config.mk || fail "the default architectures"
configure --with-cuda-dir=good --with-cuda-arch=100,sm_70,86,70 || fail "a list of architectures"
grep -qx 'CUDA_ARCH := 70 86 100' config.mk || fail "the order of the architectures"
pass each generation is built from Volta on, and a list may have any order

! configure --with-cuda-dir=good --with-cuda-arch=61 || fail "Pascal was accepted"
grep -q 'but not for 61' err || fail "the message on Pascal"
! configure --with-cuda-dir=picky || fail "a toolkit that cannot compile was accepted"
grep -q 'unsupported GNU version' err || fail "the message on the compiler"
pass what was asked for and cannot be built is refused

PATH=$PWD/old/bin:$PATH configure || fail "an old nvcc on the PATH"
grep -q 'is of CUDA 11.8' err || fail "the message on the old toolkit"
! grep -q /old/ config.mk || fail "the old toolkit is used"
pass an old toolkit is left out, with a message

# A library that loads no MPI stands for one that was built on another.
mkdir -p serial/include serial/lib
touch serial/include/hdf5.h
cc -shared -x c /dev/null -o serial/lib/libhdf5.so
! configure --with-cuda=0 --with-hdf5-dir=nowhere || fail "a missing HDF5 was accepted"
grep -q 'HDF5 was asked for, but there is no hdf5.h.*--with-hdf5-dir' err || fail "the message on a missing HDF5"
! configure --with-cuda=0 --with-hdf5-dir=serial || fail "a serial HDF5 was accepted"
grep -q 'is built on no MPI, and Krill on' err || fail "the message on a serial HDF5"
configure --with-cuda=0 --with-hdf5=0 || fail "without HDF5"
! grep -q KRILL_HAVE_HDF5 config.mk || fail "HDF5 is used though it was left out"
! configure --with-cuda=0 --with-mumps-dir=nowhere || fail "a missing MUMPS was accepted"
grep -q 'MUMPS was asked for, but there is no dmumps_c.h.*--with-mumps-dir' err || fail "the message on a missing MUMPS"
pass an optional package that is missing, or is built on another MPI, is named
