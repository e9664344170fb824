# As projects write it: machine code alone, the static runtime, and LDFLAGS given to nvcc.
LDFLAGS += -lm

check: square
	./square

square: square.o
	nvcc -arch=native -cudart static $(LDFLAGS) -o $@ $^

square.o: square.cu
	nvcc -arch=native -c -o $@ $<
