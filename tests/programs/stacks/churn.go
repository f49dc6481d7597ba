// Goroutines that allocate, sort and sleep.
package main

import (
	"math/rand"
	"sort"
	"sync"
	"time"
)

//go:noinline
func churn(done *sync.WaitGroup) {
	for round := 0; round < 8; round++ {
		lists := map[int][]int{}
		for i := 0; i < 100000; i++ {
			lists[i] = make([]int, rand.Intn(20)+time.Now().Nanosecond()%2)
		}
		sort.Ints(rand.Perm(50000))
		time.Sleep(5 * time.Millisecond)
	}
	done.Done()
}

func main() {
	var done sync.WaitGroup
	for i := 0; i < 3; i++ {
		done.Add(1)
		go churn(&done)
	}
	done.Wait()
}
