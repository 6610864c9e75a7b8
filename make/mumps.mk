# One file calls MUMPS, and loads it on first use.
$(BUILD)/obj/src/ksp/pc/factor/mumps.o tidy/src/ksp/pc/factor/mumps.c: \
  LIBRARY_INCLUDES += $(MUMPS_CFLAGS) -DMUMPS_LIBRARY=\"$(MUMPS_LIBRARY)\"
