DIRS         := spu
PROGRAM_ppu  := apriori
IMPORTS      := spu/lib_worker.a -lspe2 -lpthread
CC_OPT_LEVEL := -O3

include $(CELL_TOP)/buildutils/make.footer
