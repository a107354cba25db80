package desired

import (
	"math"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// result is what a program gave.
type result struct {
	// output of Jsonnet is gzipped, which package render reads as it is.
	output source.Content
	// imports are the inputs that it was given, with the digests of the artifacts.
	imports []Input
	err     error
}

func newResult(output source.Content, imports []Input, err error) *result {
	if err != nil {
		return &result{err: err}
	}
	output.Bytes = render.Gzip(output.Bytes)
	return &result{output: output, imports: imports}
}

// size is about how many bytes the result holds, with its key and any message.
func (r *result) size() int { return cap(r.output.Bytes) + 1<<10 }

// resultCache keeps the latest results, so that correcting drift or restoring a Grafana evaluates nothing.
type resultCache struct {
	mu    sync.Mutex
	byKey *simplelru.LRU[string, *result]
	bytes int
}

const maxResultBytes = 8 << 20

// get returns nil if the cache has no result for a job's key.
func (c *resultCache) get(key string) (r *result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKey != nil {
		r, _ = c.byKey.Get(key)
	}
	return r
}

func (c *resultCache) add(key string, r *result) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byKey == nil {
		c.byKey, _ = simplelru.NewLRU(math.MaxInt, func(_ string, old *result) { c.bytes -= old.size() }) // it fails only for a size below 1
	}
	c.byKey.Remove(key)
	c.byKey.Add(key, r)
	// The newest stays whatever its size, because its resource has yet to read it.
	for c.bytes += r.size(); c.bytes > maxResultBytes && c.byKey.Len() > 1; {
		c.byKey.RemoveOldest()
	}
}
