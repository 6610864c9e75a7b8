# The calls of HDF5 are a library of their own, which the first HDF5 viewer loads.
ifneq ($(HDF5_LIBS),)
HDF5_LIBRARY := $(BUILD)/lib/libkrillhdf5.so.$(VERSION)

library: $(HDF5_LIBRARY)
$(BUILD)/obj/$(HDF5_SOURCE:.c=.o) tidy/$(HDF5_SOURCE): LIBRARY_INCLUDES += $(HDF5_CFLAGS)

$(HDF5_LIBRARY): $(BUILD)/obj/$(HDF5_SOURCE:.c=.o)
	@mkdir -p $(@D)
	$(CC) -shared $(LINK_FLAGS) -Wl,-soname,$(@F) $^ $(HDF5_LIBS) $(MPI_LIBS) -o $@
endif
