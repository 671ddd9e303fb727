# The MPI program of tests/e2e/test_ranks_mpi.py.

MPI_INCLUDES = $(addprefix -isystem ,$(shell mpicc --showme:incdirs))

ifneq ($(shell command -v mpicc),)
test-programs: $(BUILD)/tests/ranks/mpi_app
endif

$(BUILD)/tests/ranks/mpi_app: tests/ranks/mpi_app.c $(BUILD)/obj/tests/context/queue.c.o
	@mkdir -p $(@D)
	mpicc $(KW_CFLAGS) $(MPI_INCLUDES) $(LDFLAGS) -o $@ $(filter %.c %.o,$^) -lOpenCL

$(BUILD)/tidy/tests/ranks/%.ok: KW_CPPFLAGS += $(MPI_INCLUDES)
