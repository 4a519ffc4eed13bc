DIRS        := spu
PROGRAM_ppu := primes
IMPORTS     := spu/lib_worker.a -lspe2 -lpthread

include $(CELL_TOP)/buildutils/make.footer
