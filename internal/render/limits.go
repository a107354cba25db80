package render

import (
	"fmt"
	"runtime"
	"sync"
)

// The limits hold for a dashboard and its layers together, and again for the result.
const (
	maxBytes  = 16 << 20
	maxValues = 250_000
	// Objects are counted apart because the smallest takes over 300 bytes of memory.
	maxObjects = 75_000
	maxDepth   = 100
)

// A limitError quotes no content.
type limitError string

func (e limitError) Error() string { return string(e) }

var (
	errTooLarge       = limitError(fmt.Sprintf("it unpacks or expands to more than %d MiB", maxBytes>>20))
	errTooManyValues  = limitError(fmt.Sprintf("it holds more than %d values", maxValues))
	errTooManyObjects = limitError(fmt.Sprintf("it holds more than %d objects", maxObjects))
	errTooDeep        = limitError(fmt.Sprintf("it is nested more than %d deep", maxDepth))
)

// largeWork lets one call at a time come near the limits, so that the peak of
// memory doesn't grow with the number of callers. Ordinary dashboards never wait.
var largeWork sync.Mutex

// A turn is one call's claim on largeWork, made once its work proves large.
type turn struct {
	held bool
	// extreme is set when the work came near a limit.
	extreme bool
}

func (t *turn) take() {
	if !t.held {
		largeWork.Lock()
		t.held = true
	}
}

func (t *turn) end() {
	if t.held {
		if t.extreme {
			// Otherwise the next call builds its tree on top of this one's, which doubles the peak.
			runtime.GC()
		}
		*t = turn{}
		largeWork.Unlock()
	}
}

// smallBytes is how much text a call may hold without taking its turn.
const smallBytes = 512 << 10

// A budget is charged before memory is, so that what is too large is never built.
type budget struct {
	turn                   *turn
	bytes, values, objects int
}

func (t *turn) budget() *budget { return &budget{turn: t} }

func (b *budget) spendBytes(n int) error {
	if b.bytes += n; b.bytes > maxBytes {
		return errTooLarge
	} else if b.bytes > smallBytes {
		b.turn.take()
		b.turn.extreme = b.turn.extreme || b.bytes > maxBytes/4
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
		b.turn.take()
		b.turn.extreme = b.turn.extreme || b.values > maxValues/2 || b.objects > maxObjects/2
	}
	return nil
}
