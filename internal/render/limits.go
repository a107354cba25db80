package render

import (
	"fmt"
	"runtime"
	"sync"
)

// These limits apply to a dashboard and its layers together, and again to the result. Only tests change them.
var (
	maxBytes  = 16 << 20
	maxValues = 250_000
	// Objects are counted separately because even the smallest takes over 300 bytes of memory.
	maxObjects = 75_000
)

const maxDepth = 100

// A limitError says which limit was exceeded, and quotes no content.
type limitError string

func (e limitError) Error() string { return string(e) }

var (
	errTooLarge       = limitError(fmt.Sprintf("it unpacks or expands to more than %d MiB", maxBytes>>20))
	errTooManyValues  = limitError(fmt.Sprintf("it holds more than %d values", maxValues))
	errTooManyObjects = limitError(fmt.Sprintf("it holds more than %d objects", maxObjects))
	errTooDeep        = limitError(fmt.Sprintf("it is nested more than %d deep", maxDepth))
)

// largeInputMu lets one call at a time work on a large input, so that peak memory doesn't grow with the number of callers.
// Dashboards of ordinary size never take it.
var largeInputMu sync.Mutex

// A largeInputLock is one call's hold on largeInputMu. The call acquires it once its input turns out to be large.
type largeInputLock struct {
	held bool
	// nearLimit is set once the call has used a large part of a limit.
	nearLimit bool
}

func (l *largeInputLock) acquire() {
	if !l.held {
		largeInputMu.Lock()
		l.held = true
	}
}

func (l *largeInputLock) release() {
	if l.held {
		if l.nearLimit {
			// Otherwise the next call would build its tree before this call's is collected, which doubles peak memory.
			runtime.GC()
		}
		*l = largeInputLock{}
		largeInputMu.Unlock()
	}
}

// smallBytes is how much text a call may hold without acquiring its largeInputLock.
const smallBytes = 512 << 10

// A budget counts work against the limits. It is charged before memory is allocated, so that oversized input is never built.
type budget struct {
	lock                   *largeInputLock
	bytes, values, objects int
}

func (l *largeInputLock) newBudget() *budget { return &budget{lock: l} }

func (b *budget) spendBytes(n int) error {
	if b.bytes += n; b.bytes > maxBytes {
		return errTooLarge
	} else if b.bytes > smallBytes {
		b.lock.acquire()
		b.lock.nearLimit = b.lock.nearLimit || b.bytes > maxBytes/4
	}
	return nil
}

// spendValue charges for a value that lies inside depth objects and lists.
func (b *budget) spendValue(depth int, isObject bool) error {
	b.values++
	if isObject {
		b.objects++
	}
	switch {
	case depth > maxDepth:
		return errTooDeep
	case b.values > maxValues:
		return errTooManyValues
	case b.objects > maxObjects:
		return errTooManyObjects
	case b.values > maxValues/16 || b.objects > maxObjects/16:
		b.lock.acquire()
		b.lock.nearLimit = b.lock.nearLimit || b.values > maxValues/2 || b.objects > maxObjects/2
	}
	return nil
}
