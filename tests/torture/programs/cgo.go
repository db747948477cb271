// Go preempts goroutines with SIGURG, sets masks and signal stacks by raw system calls, and moves its stacks.
package main

/*
__attribute__((noinline)) void work_in_c(void) {
  for (volatile long i = 0; i < 30000000; ++i) {}
}
*/
import "C"

import (
	"fmt"
	"os/exec"
	"runtime"
	"sync"
)

// Only a SIGURG can stop this loop for the garbage collector.
//
//go:noinline
func spinForever() {
	for {
	}
}

//go:noinline
func grow(depth int) int {
	var frame [64]int
	frame[depth%64] = depth
	if depth == 0 {
		return 0
	}
	return grow(depth-1) + frame[depth%64]
}

func recoversFromNil(pointer *int) (recovered bool) {
	defer func() { recovered = recover() != nil }()
	return *pointer == 0
}

func main() {
	runtime.GOMAXPROCS(3)
	go spinForever()
	var workers sync.WaitGroup
	for i := 0; i < 4; i++ {
		workers.Add(1)
		go func() {
			defer workers.Done()
			C.work_in_c()
			fmt.Println(grow(10000), recoversFromNil(nil))
		}()
	}
	workers.Wait()
	for i := 0; i < 100; i++ {
		runtime.GC()
	}
	output, err := exec.Command("echo", "child").Output()
	fmt.Printf("%q %v\n", output, err)
	fmt.Println("expect samples work_in_c")
	fmt.Println("expect samples main.spinForever")
}
