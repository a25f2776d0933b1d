// Goroutines multiply on their small stacks, while the collector interrupts them with signals.
package main

import (
	"log"
	"runtime"
	"syscall"
)

const workers, rounds = 8, 200

// dot returns the sum of the squares of four bytes.
func dot(config *[64]byte, factors *[4]int8) int32

func work(factor int8, results chan<- int32) {
	config := [64]byte{0: 1, 16: 4, 18: 4, 20: 4, 48: 1, 1, 1}
	var total int32
	for round := 0; round < rounds; round++ {
		total += dot(&config, &[4]int8{factor, 1, 0, 0})
		if round%50 == 0 {
			runtime.GC()
		}
	}
	results <- total - rounds*(int32(factor)*int32(factor)+1)
}

func main() {
	if _, _, cause := syscall.RawSyscall(syscall.SYS_ARCH_PRCTL, 0x1023, 18, 0); cause != 0 {
		log.Fatal(cause)
	}
	results := make(chan int32)
	for worker := int8(0); worker < workers; worker++ {
		go work(worker, results)
	}
	for worker := 0; worker < workers; worker++ {
		if excess := <-results; excess != 0 {
			log.Fatal("wrong by ", excess)
		}
	}
}
