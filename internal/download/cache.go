package download

import (
	"bytes"
	"compress/flate"
	"crypto/sha256"
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	cacheBytes   = 24 << 20
	cacheEntries = 8192
)

// packed is a compressed body. Dashboards shrink to about a tenth.
type packed struct {
	revision string
	size     int
	deflated []byte
}

// Neither pack nor unpack can fail: both work in memory, on bytes made here.
func pack(data []byte) packed {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, flate.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return packed{fmt.Sprintf("sha256:%x", sha256.Sum256(data)), len(data), bytes.Clone(out.Bytes())}
}

func (p packed) unpack() []byte {
	data := make([]byte, p.size)
	_, _ = io.ReadFull(flate.NewReader(bytes.NewReader(p.deflated)), data)
	return data
}

// record is the last answer to a request.
type record struct {
	Result
	version version
}

type file struct {
	record
	body packed
}

// cache keeps bodies apart from requests, so that equal files are kept once and
// a replaced one stays available.
type cache struct {
	mu          sync.Mutex
	records     *simplelru.LRU[string, record]
	bodies      *simplelru.LRU[string, packed]
	used, limit int
}

func newCache(limit int) *cache {
	c := &cache{limit: limit}
	// NewLRU fails only for a size below one.
	c.records, _ = simplelru.NewLRU[string, record](cacheEntries, nil)
	c.bodies, _ = simplelru.NewLRU(cacheEntries, func(_ string, p packed) { c.used -= len(p.deflated) })
	return c
}

func (c *cache) lookup(key string) (file, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, _ := c.records.Get(key)
	body, ok := c.bodies.Get(known.Revision)
	if !ok {
		return file{}, false
	}
	return file{known, body}, true
}

func (c *cache) body(revision string) (packed, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bodies.Get(revision)
}

// confirm notes that the server has this body now.
func (c *cache) confirm(key string, v version, body packed) file {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.bodies.Get(body.revision); !ok {
		c.used += len(body.deflated)
		c.bodies.Add(body.revision, body)
	}
	for c.used > c.limit {
		c.bodies.RemoveOldest()
	}
	now := record{Result{Revision: body.revision, Version: v.id, At: time.Now()}, v}
	c.records.Add(key, now)
	return file{now, body}
}
