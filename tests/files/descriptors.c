/* Binary files through descriptors and without headers, and string viewers. */
#include "support.h"

#include <unistd.h>

static PetscErrorCode counting_vector(PetscInt size, Vec *x) {
  PetscCall(VecCreateFromOptions(WORLD, NULL, 1, PETSC_DECIDE, size, x));
  for (PetscInt k = 0; k < size && !test_rank; k++)
    PetscCall(VecSetValue(*x, k, (double)k, INSERT_VALUES));
  PetscCall(VecAssemblyBegin(*x));
  return VecAssemblyEnd(*x);
}

TEST(a_descriptor_and_its_viewer_take_turns) {
  const char *path = test_path("turns.dat");
  PetscViewer viewer;
  int descriptor;
  TEMPORARY(Vec, x);
  static const char older[200] = "an older and longer file";
  PetscCall(write_file(path, older, sizeof older));
  PetscCall(counting_vector(3, &x));
  PetscCall(PetscViewerBinaryOpen(WORLD, path, FILE_MODE_WRITE, &viewer));
  PetscCall(PetscViewerBinaryGetDescriptor(viewer, &descriptor));
  EXPECT((descriptor >= 0) == !test_rank);
  for (PetscInt step = 0; step < 2; step++) {
    PetscCall(PetscBinarySynchronizedWrite(WORLD, descriptor, &step, 1, PETSC_INT));
    PetscCall(VecView(x, viewer));
  }
  PetscCall(PetscViewerDestroy(&viewer));

  PetscInt read;
  PetscInt got;
  PetscCall(PetscViewerBinaryOpen(WORLD, path, FILE_MODE_READ, &viewer));
  PetscCall(PetscViewerBinaryRead(viewer, &read, 1, NULL, PETSC_INT));
  PetscCall(PetscViewerBinaryGetDescriptor(viewer, &descriptor));
  for (PetscInt step = 0; step < 2; step++) {
    if (step)
      PetscCall(PetscBinarySynchronizedRead(WORLD, descriptor, &read, 1, NULL, PETSC_INT));
    EXPECT(read == step);
    PetscCall(VecZeroEntries(x));
    PetscCall(VecLoad(x, viewer));
    PetscCall(expect_vector(x, 3, (double[]){0, 1, 2}));
  }
  PetscCall(PetscBinarySynchronizedRead(WORLD, descriptor, &read, 1, &got, PETSC_INT));
  EXPECT(got == 0);
  EXPECT_ERROR(PetscBinarySynchronizedRead(WORLD, descriptor, &read, 1, NULL, PETSC_INT),
               "ends after 0 of 1");
  return PetscViewerDestroy(&viewer);
}

TEST(a_descriptor_holds_big_endian_items) {
  char name[32];
  PetscCall(PetscSNPrintf(name, sizeof name, "items%d.dat", test_rank));
  const char *path = test_path(name);
  int descriptor;
  EXPECT_ERROR(PetscBinaryOpen("/nonexistent/file", FILE_MODE_READ, &descriptor),
               "/nonexistent/file");
  PetscCall(PetscBinaryOpen(path, FILE_MODE_WRITE, &descriptor));
  PetscCall(PetscBinaryWrite(descriptor, (short[]){0x0102}, 1, PETSC_SHORT));
  PetscCall(PetscBinaryClose(descriptor));
  PetscCall(PetscBinaryOpen(path, FILE_MODE_APPEND, &descriptor));
  PetscCall(PetscBinaryWrite(descriptor, (double[]){1, -2}, 2, PETSC_SCALAR));
  PetscCall(PetscBinaryClose(descriptor));

  unsigned char bytes[4];
  short native;
  double last;
  off_t place;
  PetscCall(PetscBinaryOpen(path, FILE_MODE_READ, &descriptor));
  EXPECT(read(descriptor, bytes, 4) == 4 && memcmp(bytes, "\x01\x02\x3f\xf0", 4) == 0);
  memcpy(&native, bytes, sizeof native);
  EXPECT(PetscBinaryBigEndian() == (native == 0x0102));
  PetscCall(PetscBinarySeek(descriptor, -PETSC_BINARY_SCALAR_SIZE, PETSC_BINARY_SEEK_END, &place));
  PetscCall(PetscBinaryRead(descriptor, &last, 1, NULL, PETSC_SCALAR));
  EXPECT(place == 10 && last == -2);
  EXPECT_ERROR(PetscBinaryWrite(descriptor, &last, 1, PETSC_SCALAR), "Cannot write");
  return PetscBinaryClose(descriptor);
}

TEST(a_vector_without_a_header_is_its_values) {
  const char *path = test_path("bare.dat");
  PetscViewer viewer;
  TEMPORARY(Vec, x);
  TEMPORARY(Vec, unsized);
  PetscCall(counting_vector(3, &x));
  PetscCall(PetscViewerBinaryOpen(WORLD, path, FILE_MODE_WRITE, &viewer));
  PetscCall(PetscViewerBinarySetSkipHeader(viewer, PETSC_TRUE));
  PetscCall(PetscViewerBinarySkipInfo(viewer));
  PetscCall(PetscViewerBinarySetFlowControl(viewer, 2));
  PetscCall(PetscViewerBinarySetUseMPIIO(viewer, PETSC_TRUE));
  EXPECT_GIVES(PetscViewerBinaryGetUseMPIIO, viewer, PetscBool, PETSC_FALSE);
  PetscCall(VecView(x, viewer));
  PetscCall(PetscViewerBinaryWriteAll(viewer, &(double){test_rank}, 1, test_rank, test_ranks,
                                      PETSC_REAL));
  EXPECT_ERROR(PetscViewerBinaryWriteAll(viewer, &(double){0}, 1, 7, test_ranks, PETSC_REAL),
               "must start");
  PetscCall(PetscViewerBinaryWrite(viewer, (double[]){5, 6, 7}, 3, PETSC_REAL));
  PetscCall(PetscViewerDestroy(&viewer));

  double values[3];
  PetscCall(PetscOptionsSetValue(NULL, "-viewer_binary_skip_header", NULL));
  PetscCall(PetscViewerBinaryOpen(WORLD, path, FILE_MODE_READ, &viewer));
  EXPECT_GIVES(PetscViewerBinaryGetSkipHeader, viewer, PetscBool, PETSC_TRUE);
  PetscCall(PetscViewerBinaryRead(viewer, values, 3, NULL, PETSC_REAL));
  EXPECT(values[0] == 0 && values[1] == 1 && values[2] == 2);
  PetscCall(
      PetscViewerBinaryReadAll(viewer, values, 1, PETSC_DETERMINE, PETSC_DETERMINE, PETSC_REAL));
  EXPECT(values[0] == test_rank);
  PetscCall(VecCreate(WORLD, &unsized));
  EXPECT_ERROR(VecLoad(unsized, viewer), "must have its size");
  PetscCall(VecLoad(x, viewer));
  EXPECT_ERROR(VecLoad(x, viewer), "too short");
  PetscCall(expect_vector(x, 3, (double[]){5, 6, 7}));
  return PetscViewerDestroy(&viewer);
}

TEST(a_string_viewer_names_the_solvers) {
  char text[64];
  const char *given;
  size_t size;
  KSP ksp;
  PC pc;
  TEMPORARY(PetscViewer, viewer);
  TEMPORARY(SNES, snes);
  PetscCall(SNESCreate(WORLD, &snes));
  PetscCall(SNESSetType(snes, SNESNEWTONLS));
  PetscCall(SNESGetKSP(snes, &ksp));
  PetscCall(KSPSetType(ksp, KSPCG));
  PetscCall(KSPGetPC(ksp, &pc));
  PetscCall(PCSetType(pc, PCJACOBI));
  PetscCall(PetscViewerStringOpen(WORLD, text, sizeof text, &viewer));
  PetscCall(SNESView(snes, viewer));
  PetscCall(PetscViewerStringGetStringRead(viewer, &given, &size));
  EXPECT(given == text && size == sizeof text);
  EXPECT(!strcmp(text, " SNESType: newtonl KSPType: cg      PCType: jacobi "));
  PetscCall(PetscViewerStringSetString(viewer, text, 6));
  PetscCall(PetscViewerStringSPrintf(viewer, "%g and more", 1.0));
  EXPECT(!strcmp(text, "1. an"));
  return PETSC_SUCCESS;
}
