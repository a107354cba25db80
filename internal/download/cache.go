package download

import (
	"bytes"
	"compress/flate"
	"io"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"hashboard.dev/hashboard/internal/render"
)

const (
	cacheBytes   = 24 << 20
	cacheEntries = 8192
)

// A compressedBody is a downloaded file as the cache keeps it. Dashboards shrink to about a tenth.
type compressedBody struct {
	revision string
	size     int
	deflated []byte
}

// Neither compress nor decompress can fail, because both work in memory and decompress reads only what compress wrote.
func compress(data []byte) compressedBody {
	var out bytes.Buffer
	w, _ := flate.NewWriter(&out, flate.BestSpeed)
	_, _ = w.Write(data)
	_ = w.Close()
	return compressedBody{render.Digest(data), len(data), bytes.Clone(out.Bytes())}
}

func (b compressedBody) decompress() []byte {
	data := make([]byte, b.size)
	_, _ = io.ReadFull(flate.NewReader(bytes.NewReader(b.deflated)), data)
	return data
}

// A record is the server's last answer to a request, without the body.
type record struct {
	Result
	version version
}

type cachedFile struct {
	record
	body compressedBody
}

// cache stores bodies by digest, separately from records, so that equal files are stored once and a file stays available
// after the server replaces it.
type cache struct {
	mu          sync.Mutex
	records     *simplelru.LRU[string, record]
	bodies      *simplelru.LRU[string, compressedBody]
	used, limit int
}

func newCache(limit int) *cache {
	c := &cache{limit: limit}
	// NewLRU fails only for a size below one.
	c.records, _ = simplelru.NewLRU[string, record](cacheEntries, nil)
	c.bodies, _ = simplelru.NewLRU(cacheEntries, func(_ string, b compressedBody) { c.used -= len(b.deflated) })
	return c
}

func (c *cache) lookup(key string) (cachedFile, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known, _ := c.records.Get(key)
	body, ok := c.bodies.Get(known.Revision)
	if !ok {
		return cachedFile{}, false
	}
	return cachedFile{known, body}, true
}

func (c *cache) body(revision string) (compressedBody, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.bodies.Get(revision)
}

// store records that the server has this body now, and evicts the oldest bodies if the cache is too large.
func (c *cache) store(key string, v version, body compressedBody) cachedFile {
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
	return cachedFile{now, body}
}
