// Crosses between goroutines' stacks and the system's in each way. With an argument, it blocks
// goroutines on a mutex, or stops the world.
package main

// void crunch(void);
// void each_row(void);
import "C"

import (
	"os"
	"runtime"
	"sync"
	"time"
)

var total uint64

//go:noinline
func count() {
	for i := uint64(0); i < 100000000; i++ {
		total += i ^ total
	}
}

// Deep enough that the goroutine's stack is moved while C has frames above it.
//
//go:noinline
func descend(depth int) int {
	var padding [512]int
	if depth == 0 {
		count()
		return 0
	}
	padding[depth] = descend(depth - 1)
	return padding[depth/2]
}

//export onRow
func onRow() { descend(40) }

//go:noinline
func encode() { C.crunch() }

//go:noinline
func walkRows() { C.each_row() }

// Each dump runs on the system stack, with the world stopped.
//
//go:noinline
func dump() {
	for i := 0; i < 2000; i++ {
		go time.Sleep(time.Hour)
	}
	text := make([]byte, 1<<20)
	for i := 0; i < 60; i++ {
		runtime.Stack(text, true)
	}
}

func contend() {
	var ledger sync.Mutex
	for i := 0; i < 8; i++ {
		go func() {
			for {
				ledger.Lock()
				time.Sleep(5 * time.Millisecond)
				ledger.Unlock()
			}
		}()
	}
	time.Sleep(time.Second)
}

func main() {
	if len(os.Args) == 1 {
		encode()
		walkRows()
		dump()
	} else if os.Args[1] == "contend" {
		contend()
	} else {
		dump()
	}
}
