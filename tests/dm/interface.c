/* What a grid tells about itself, what it can be given, and what it refuses. */
#include "grids.h"
#include <png.h>
#include <string.h>

TEST(a_grid_tells_what_it_was_given) {
  DM da, coarse, shell, clone;
  DMBoundaryType boundary[2];
  DMDAStencilType stencil;
  DMDAInterpolationType interpolation;
  DMDAElementType element;
  PetscInt counts[64], fields, block, width, factor, level, dimension;
  const PetscInt *refined;
  const char *const *names;
  const char *prefix;
  void *context;
  for (int p = 0; p < test_ranks; p++)
    counts[p] = 2 + p;
  const PetscInt nodes = test_ranks * (test_ranks + 3) / 2;
  PetscCall(PetscOptionsInsertString(NULL, "-my_own_da_refine 1 -my_own_da_refine_x 3"));
  PetscCall(DMDACreate2d(PETSC_COMM_WORLD, DM_BOUNDARY_MIRROR, DM_BOUNDARY_GHOSTED,
                         DMDA_STENCIL_STAR, nodes, 4, test_ranks, 1, 2, 3, counts, NULL, &da));
  PetscCall(DMSetOptionsPrefix(da, "my_"));
  PetscCall(DMAppendOptionsPrefix(da, "own_"));
  PetscCall(DMSetFromOptions(da));
  PetscCall(DMSetUp(da));
  PetscCall(DMDASetFieldNames(da, (const char *[]){"u", "v", NULL}));
  PetscCall(DMDAGetOwnershipRanges(da, &refined, NULL, NULL));
  for (int p = 0; p < test_ranks; p++)
    EXPECT(refined[p] == 3 * counts[p] - (p + 1 == test_ranks ? 2 : 0));
  PetscCall(DMCoarsen(da, MPI_COMM_NULL, &coarse));
  PetscCall(DMDAGetBoundaryType(coarse, &boundary[0], &boundary[1], NULL));
  PetscCall(DMDAGetStencilType(coarse, &stencil));
  PetscCall(DMDAGetInterpolationType(coarse, &interpolation));
  PetscCall(DMDAGetElementType(coarse, &element));
  EXPECT(boundary[0] == DM_BOUNDARY_MIRROR && boundary[1] == DM_BOUNDARY_GHOSTED);
  EXPECT(stencil == DMDA_STENCIL_STAR && interpolation == DMDA_Q1 && element == DMDA_ELEMENT_Q1);
  PetscCall(DMDAGetDof(coarse, NULL)); /* any result may be declined */
  PetscCall(DMGetDimension(coarse, NULL));
  PetscCall(DMDAGetDof(coarse, &fields));
  PetscCall(DMGetBlockSize(coarse, &block));
  PetscCall(DMDAGetStencilWidth(coarse, &width));
  PetscCall(DMDAGetRefinementFactor(coarse, &factor, NULL, NULL));
  PetscCall(DMGetCoarsenLevel(coarse, &level));
  PetscCall(DMGetCoordinateDim(coarse, &dimension));
  EXPECT(fields == 2 && block == 2 && width == 3 && factor == 3 && level == 1 && dimension == 2);
  PetscCall(DMDAGetFieldNames(coarse, &names));
  PetscCall(DMGetOptionsPrefix(coarse, &prefix));
  EXPECT(strcmp(names[1], "v") == 0 && !names[2] && strcmp(prefix, "my_own_") == 0);
  PetscCall(DMShellCreate(PETSC_COMM_WORLD, &shell));
  PetscCall(DMSetApplicationContext(shell, counts));
  PetscCall(DMClone(shell, &clone));
  PetscCall(DMGetApplicationContext(clone, &context));
  EXPECT(context == counts);
  DM *made[] = {&da, &coarse, &shell, &clone};
  for (int n = 0; n < 4; n++)
    PetscCall(DMDestroy(made[n]));
  return PETSC_SUCCESS;
}

TEST(bad_descriptions_are_refused) {
  static const PetscInt counts[64] = {0};
  DM da;
  PetscCall(DMDACreate(PETSC_COMM_WORLD, &da));
  EXPECT_ERROR(DMSetUp(da), "DMSetDimension() before");
  EXPECT_ERROR(DMSetDimension(da, 4), "1, 2 or 3");
  EXPECT_ERROR(DMDASetStencilType(da, (DMDAStencilType)2), "names nothing");
  EXPECT_ERROR(DMDASetInterpolationType(da, (DMDAInterpolationType)2), "names nothing");
  EXPECT_ERROR(DMDASetElementType(da, (DMDAElementType)2), "names nothing");
  EXPECT_ERROR(DMDASetOwnershipRanges(da, NULL, counts, NULL), "ranks along y");
  PetscCall(DMSetDimension(da, 2));
  PetscCall(DMDASetSizes(da, 9, 9, 1));
  PetscCall(DMDASetBoundaryType(da, DM_BOUNDARY_NONE, DM_BOUNDARY_TWIST, DM_BOUNDARY_NONE));
  EXPECT_ERROR(DMSetUp(da), "Boundary by must be");
  PetscCall(DMDASetBoundaryType(da, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE, DM_BOUNDARY_NONE));
  PetscCall(PetscOptionsSetValue(NULL, "-da_refine", "-1"));
  EXPECT_ERROR(DMSetFromOptions(da), "must not be negative");
  PetscCall(PetscOptionsSetValue(NULL, "-da_refine_y", "0"));
  EXPECT_ERROR(DMSetFromOptions(da), "at least 1");
  PetscCall(DMDASetNumProcs(da, test_ranks, test_ranks, 1));
  if (test_ranks > 1)
    EXPECT_ERROR(DMSetUp(da), "does not fit");
  PetscCall(DMDASetNumProcs(da, test_ranks, 1, 1));
  PetscCall(DMDASetStencilWidth(da, 30000));
  EXPECT_ERROR(DMSetUp(da), "use more ranks");
  EXPECT_ERROR(DMDASetNumProcs(da, PETSC_DECIDE, 1, 1), "were given for");
  PetscCall(DMDASetStencilWidth(da, 0));
  PetscCall(DMDASetDof(da, 70000));
  PetscCall(DMSetUp(da));

  DM other;
  ISColoring coloring;
  PetscViewer viewer;
  EXPECT_ERROR(DMSetType(da, DMSHELL), "cannot change");
  EXPECT_ERROR(DMSetDimension(da, 3), "before DMSetUp()");
  EXPECT_ERROR(DMDASetUniformCoordinates(da, 0, 1, 1, 0, 0, 0), "ymax must not be less");
  EXPECT_ERROR(DMCreateColoring(da, IS_COLORING_GLOBAL, &coloring), "70000 colours");
  if (test_ranks > 1) {
    EXPECT_ERROR(DMDAGetElementsSizes(da, NULL, NULL, NULL), "stencil width of 1");
    EXPECT_ERROR(DMRefine(da, PETSC_COMM_SELF, &other), "communicator of dm");
  }
  PetscCall(PetscViewerBinaryOpen(PETSC_COMM_WORLD, test_path("dm.bin"), FILE_MODE_WRITE, &viewer));
  EXPECT_ERROR(DMView(da, viewer), "only be viewed as text");
  PetscCall(PetscViewerDestroy(&viewer));
  return DMDestroy(&da);
}

/* x and y are both the node's x index, squared. */
static PetscErrorCode expect_squares(DM da, double tolerance, double spacing) {
  DMDALocalInfo grid;
  DMDACoor2d **at;
  PetscCall(DMDAGetLocalInfo(da, &grid));
  PetscCall(DMDAGetCoordinateArray(da, &at));
  for (PetscInt j = grid.ys; j < grid.ys + grid.ym; j++) {
    for (PetscInt i = grid.xs; i < grid.xs + grid.xm; i++)
      EXPECT(fabs(at[j][i].y - PetscSqr(spacing * (double)i)) <= tolerance);
  }
  return DMDARestoreCoordinateArray(da, &at);
}

TEST(given_coordinates_serve_globally_locally_and_on_other_levels) {
  for (int is_local = 0; is_local < 2; is_local++) {
    DM da, other;
    Vec given;
    DMDALocalInfo grid;
    PetscScalar *value;
    PetscInt count, at[3];
    PetscCall(plain_grid(9, 7, 1, 2, &da));
    PetscCall(DMDAGetLocalInfo(da, &grid));
    PetscCall((is_local ? DMCreateLocalVector : DMCreateGlobalVector)(da, &given));
    PetscCall(VecGetLocalSize(given, &count));
    PetscCall(VecGetArray(given, &value));
    for (PetscInt n = 0; n < count; n++) {
      locate(&grid, is_local, n, at);
      value[n] = (double)(at[0] * at[0]);
    }
    PetscCall(VecRestoreArray(given, &value));
    PetscCall((is_local ? DMSetCoordinatesLocal : DMSetCoordinates)(da, given));
    PetscCall(VecDestroy(&given));
    PetscCall(expect_squares(da, 0, 1));
    PetscCall((is_local ? DMRefine : DMCoarsen)(da, MPI_COMM_NULL, &other));
    PetscCall(expect_squares(other, is_local ? 0.25 : 0, is_local ? 0.5 : 2));
    PetscCall(DMDestroy(&other));
    PetscCall(DMDestroy(&da));
  }
  return PETSC_SUCCESS;
}

TEST(any_matrix_takes_stencil_positions_even_after_leaving_its_grid) {
  for (int dense = 0; dense < 2; dense++) {
    DM da;
    Mat A;
    MatStencil first = {0};
    PetscScalar trace;
    PetscCall(plain_grid(5, 4, 1, 2, &da));
    PetscCall(DMSetMatType(da, dense ? MATDENSE : MATAIJ));
    PetscCall(DMCreateMatrix(da, &A));
    PetscCall(DMDAGetCorners(da, &first.i, &first.j, NULL, NULL, NULL, NULL));
    PetscCall(MatSetDM(A, NULL));
    PetscCall(DMDestroy(&da));
    PetscCall(MatSetValuesStencil(A, 1, &first, 1, &first, &(PetscScalar){2}, INSERT_VALUES));
    PetscCall(MatAssemblyBegin(A, MAT_FINAL_ASSEMBLY));
    PetscCall(MatAssemblyEnd(A, MAT_FINAL_ASSEMBLY));
    PetscCall(MatGetTrace(A, &trace));
    EXPECT(trace == 2 * test_ranks);
    PetscCall(MatDestroy(&A));
  }
  return PETSC_SUCCESS;
}

/* Each field is the square of the next one. */
static PetscErrorCode rotate_squares(DMDALocalInfo *grid, void *state, void *result, void *fails) {
  const PetscScalar *x = (const PetscScalar *)state;
  PetscCheck(!*(bool *)fails, PETSC_COMM_SELF, PETSC_ERR_USER, "no residual today");
  for (PetscInt n = grid->xs * grid->dof; n < (grid->xs + grid->xm) * grid->dof; n++)
    ((PetscScalar *)result)[n] = PetscSqr(x[n - n % grid->dof + (n + 1) % grid->dof]);
  return PETSC_SUCCESS;
}

TEST(differences_take_any_number_of_fields_and_survive_errors) {
  for (PetscInt fields = 3; fields <= 5; fields++) {
    DM da;
    SNES snes;
    Vec x, f, product;
    Mat J, wrong;
    bool fails = true;
    PetscCall(DMDACreate1d(PETSC_COMM_WORLD, DM_BOUNDARY_NONE, 9, fields, 1, NULL, &da));
    PetscCall(DMSetFromOptions(da));
    PetscCall(DMSetUp(da));
    PetscCall(DMDASNESSetFunctionLocal(da, INSERT_VALUES, rotate_squares, &fails));
    PetscCall(SNESCreate(PETSC_COMM_WORLD, &snes));
    PetscCall(SNESSetDM(snes, da));
    PetscCall(SNESSetUp(snes));
    PetscCall(random_vector(da, 1, &x));
    PetscCall(VecDuplicate(x, &f));
    PetscCall(VecDuplicate(x, &product));
    PetscCall(DMCreateMatrix(da, &J));
    PetscCall(MatCreateFromOptions(PETSC_COMM_WORLD, NULL, 1, 2, 2, PETSC_DETERMINE,
                                   PETSC_DETERMINE, &wrong));
    EXPECT_ERROR(SNESComputeJacobian(snes, x, J, J), "no residual today");
    fails = false;
    EXPECT_ERROR(SNESComputeJacobian(snes, x, wrong, wrong), "DMCreateMatrix()");
    PetscCall(SNESComputeJacobian(snes, x, J, J));
    PetscCall(SNESComputeFunction(snes, x, f));
    PetscCall(VecScale(f, 2));
    PetscCall(MatMult(J, x, product));
    PetscCall(expect_same(product, f, 1e-6));
    PetscCall(VecDestroy(&x));
    PetscCall(VecDestroy(&f));
    PetscCall(VecDestroy(&product));
    PetscCall(MatDestroy(&J));
    PetscCall(MatDestroy(&wrong));
    PetscCall(SNESDestroy(&snes));
    PetscCall(DMDestroy(&da));
  }
  return PETSC_SUCCESS;
}

TEST(a_picture_shows_nan_in_magenta) {
  static unsigned char pixels[1000 * 1000][3];
  DM da;
  Vec x;
  PetscViewer viewer;
  char option[PETSC_MAX_PATH_LEN];
  const char *path = test_path("nan.png");
  PetscCall(plain_grid(5, 4, 1, 1, &da));
  PetscCall(DMCreateGlobalVector(da, &x));
  PetscCall(VecSet(x, NAN));
  PetscCall(PetscSNPrintf(option, sizeof option, "png:%s", path));
  PetscCall(PetscOptionsSetValue(NULL, "-show", option));
  PetscCall(PetscOptionsCreateViewer(PETSC_COMM_WORLD, NULL, NULL, "-show", &viewer, NULL, NULL));
  PetscCall(VecView(x, viewer));
  PetscCall(PetscViewerDestroy(&viewer));
  png_image image = {.version = PNG_IMAGE_VERSION};
  if (test_rank == 0) {
    EXPECT(png_image_begin_read_from_file(&image, path) && image.format == PNG_FORMAT_RGB);
    EXPECT(image.width * image.height <= 1000 * 1000 &&
           png_image_finish_read(&image, NULL, pixels, 0, NULL));
    const unsigned char *inside = pixels[200 * image.width + 200];
    EXPECT(inside[0] == 255 && inside[1] == 0 && inside[2] == 255);
  }
  PetscCall(VecDestroy(&x));
  return DMDestroy(&da);
}

TEST(views_show_corners_and_keep_arrays_apart) {
  DM da, other;
  Vec x, y, local;
  PetscViewer viewer;
  const char *path = test_path("grid.vts");
  PetscCall(plain_grid(5, 4, 6, 1, &da));
  PetscCall(plain_grid(5, 4, 1, 1, &other));
  PetscCall(random_vector(da, 1, &x));
  PetscCall(random_vector(other, 1, &y));
  PetscCall(PetscViewerVTKOpen(PETSC_COMM_WORLD, path, FILE_MODE_WRITE, &viewer));
  PetscCall(VecView(x, viewer));
  PetscCall(VecView(x, viewer));
  EXPECT_ERROR(VecView(y, viewer), "grid of another size");
  PetscCall(PetscViewerDestroy(&viewer));
  EXPECT_PRINTED(path, "Name=\"field0 (1)\"");

  path = test_path("grid.txt");
  PetscCall(DMDASetUniformCoordinates(da, -1, 2, 3, 4, 5, 6));
  char option[PETSC_MAX_PATH_LEN];
  PetscCall(PetscSNPrintf(option, sizeof option, "ascii:%s", path));
  PetscCall(PetscOptionsSetValue(NULL, "-show", option));
  PetscCall(DMViewFromOptions(da, NULL, "-show"));
  EXPECT_PRINTED(path, "Lower left corner -1. 3. 5.");

  /* A vector on loan outlasts a change of placement. */
  PetscCall(DMGetLocalVector(da, &local));
  EXPECT_ERROR(DMGlobalToLocal(da, x, NOT_SET_VALUES, local), "INSERT_VALUES, ADD_VALUES");
  PetscCall(DMSetMatType(da, MATAIJ));
  PetscCall(DMSetVecType(da, VECSTANDARD));
  PetscCall(DMGlobalToLocal(da, x, INSERT_VALUES, local));
  PetscCall(DMRestoreLocalVector(da, &local));
  PetscCall(VecDestroy(&x));
  PetscCall(VecDestroy(&y));
  PetscCall(DMDestroy(&other));
  return DMDestroy(&da);
}
