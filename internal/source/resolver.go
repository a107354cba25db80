package source

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/jsonnet"
)

// ReadFunc fetches an object's body. It returns a SourceNotFound error if the object is gone.
type ReadFunc func(ctx context.Context, o Object) (Body, error)

// Content is the bytes that a reference resolved to.
type Content struct {
	// Origin describes the content in messages, such as "ConfigMap shop-5f7h, key shop.json".
	Origin string
	Key    string
	Bytes  []byte
	// AllKeys has the whole object, for a reference that asks for it and for a Jsonnet program, which may import the other keys.
	AllKeys Data
	// Secret content must not be quoted in a message.
	Secret bool
	// Salt is a value that only readers of the Secret know, for use in digests of its content.
	Salt string
	// Field is where the spec holds the reference.
	Field string
}

// Object is the Origin without the key.
func (c Content) Object() string { return strings.TrimSuffix(c.Origin, ", key "+c.Key) }

// Credential returns the content without the byte order mark and newlines that editors and echo add. Spaces are
// kept, because they may be part of a password.
func (c Content) Credential() string { return strings.Trim(string(c.Bytes), "\uFEFF\r\n") }

// Resolver follows references through a catalog.
type Resolver struct {
	Catalog *Catalog
	// IgnoreAppliers also drops the verdicts that a status has stored.
	IgnoreAppliers bool

	read ReadFunc
	// keys caches each object's key names, so a selector that matches several families doesn't read them all each time.
	keys *lru.Cache[objectVersion, []string]
	// contents caches what Groups needs from each ConfigMap.
	contents *lru.Cache[contentsKey, Contents]
	// digests caches the result of contentDigest.
	digests *lru.Cache[digestKey, string]
}

// objectVersion identifies one version of an object. It includes the name, because objects from files have no uid or version.
type objectVersion struct {
	name, uid string
	version   uint64
}

func versionOf(o Object) objectVersion {
	return objectVersion{nameKey(o.Kind, o.Namespace, o.Name), o.UID, o.Version}
}

type contentsKey struct {
	objectVersion
	folderAnnotation string
}

// NewResolver returns a resolver that chooses from catalog and fetches bodies with read.
func NewResolver(catalog *Catalog, read ReadFunc) *Resolver {
	keys, _ := lru.New[objectVersion, []string](16384) // fails only for a size below 1
	contents, _ := lru.New[contentsKey, Contents](16384)
	digests, _ := lru.New[digestKey, string](16384)
	return &Resolver{Catalog: catalog, read: read, keys: keys, contents: contents, digests: digests}
}

// Resolve picks the current generation. It reads bodies only to choose among several families, and to split a family into groups.
func (r *Resolver) Resolve(ctx context.Context, ref Ref, past api.Choice) (Pick, error) {
	if r.IgnoreAppliers {
		past.Applier = nil
	}
	candidates, err := r.Catalog.Candidates(ref)
	if err == nil && ref.Key != "" && spansFamilies(ref, candidates, past) {
		err = r.setHoldsKey(ctx, candidates, ref.Key)
	}
	if err != nil {
		return Pick{Ref: ref, Choice: past}, err
	}

	pick, err := Choose(ref, candidates, past)
	if fault.Reason(err) == api.ReasonSelectorTooWide {
		pick, err = r.chooseAmongEquals(ctx, ref, candidates, past, err)
	}
	if len(candidates) == 0 && ref.Selector == nil {
		if near := r.Catalog.SimilarNames(ref); len(near) > 0 {
			err = fmt.Errorf("%w; similar names: %s", err, fault.List(near))
		}
	}
	family := candidates
	if !ref.OfMember {
		if err != nil || !ref.RemovesSuperseded() {
			return pick, err
		}
		family = append([]Object{pick.Winner}, pick.Older...)
	}
	var readErr error
	if pick.groups, readErr = r.Groups(ctx, family, ref.FolderAnnotation); readErr != nil {
		return Pick{Ref: ref, Choice: past}, readErr
	}
	if ref.OfMember && CountReadable(pick.groups) > 1 {
		// The set finds the same groups and narrows this member to the one with the previous winner, so that is kept.
		pick.Choice.Winner = past.Winner
		return Pick{Ref: ref, Choice: pick.Choice}, fault.New(api.ReasonProgressing, "waiting for the set to tell %s apart", fault.List(names(family)))
	}
	return pick, err
}

// Groups sorts the ConfigMaps of one family into those that are generations of one another.
// It reads no body where their names or annotations show that they all are.
func (r *Resolver) Groups(ctx context.Context, family []Object, folderAnnotation string) ([]Group, error) {
	if !needsContents(family) {
		return []Group{{Objects: family}}, nil
	}
	var all []inspected
	for _, o := range family {
		at := contentsKey{versionOf(o), folderAnnotation}
		contents, known := r.contents.Get(at)
		if !known {
			body, err := r.read(ctx, o)
			if fault.Reason(err) == api.ReasonSourceNotFound {
				continue // the ConfigMap has just been pruned, and the catalog will hear of it soon
			} else if err != nil {
				return nil, err
			}
			contents = contentsOf(body, folderAnnotation)
			r.contents.Add(at, contents)
		}
		all = append(all, inspected{o, contents})
	}
	return group(all), nil
}

// Read returns the key that the pick's reference asks for.
func (r *Resolver) Read(ctx context.Context, pick Pick) (Content, error) {
	data, err := r.ReadAll(ctx, pick)
	if err != nil {
		return Content{}, err
	}
	object := pick.Winner.Kind + " " + pick.Winner.Name
	content := Content{Origin: object, Secret: pick.Winner.Kind == Secret, Salt: pick.Winner.salt, Field: pick.Ref.Field}
	keys := slices.Sorted(maps.Keys(data))
	key := cmp.Or(pick.Ref.Key, onlyProgram(keys))
	switch {
	case pick.Ref.AllKeys:
		content.AllKeys = data
		return content, nil
	case len(keys) == 0:
		return Content{}, fault.New(api.ReasonKeyNotFound, "%s is empty", object)
	case key == "" && len(keys) > 1:
		return Content{}, fault.New(api.ReasonKeyNotFound, "%s has %d keys; set spec.%s.key to one of %s",
			object, len(keys), pick.Ref.Field, fault.List(keys))
	case key == "":
		key = keys[0]
	case !slices.Contains(keys, key):
		return Content{}, fault.New(api.ReasonKeyNotFound, "%s has no key %s, only %s", object, key, fault.List(keys))
	}
	content.Origin, content.Key, content.Bytes = object+", key "+key, key, data[key]
	if jsonnet.IsProgram(key) {
		content.AllKeys = data
	}
	return content, nil
}

// onlyProgram returns the key of a Jsonnet program if all the others are its libraries, or else "".
func onlyProgram(keys []string) string {
	if others := slices.DeleteFunc(slices.Clone(keys), jsonnet.IsLibrary); len(others) == 1 && jsonnet.IsProgram(others[0]) {
		return others[0]
	}
	return ""
}

// ReadAll returns every key of the winner.
func (r *Resolver) ReadAll(ctx context.Context, pick Pick) (Data, error) {
	body, err := r.read(ctx, pick.Winner)
	return body.Data, err
}

func (r *Resolver) setHoldsKey(ctx context.Context, candidates []Object, key string) error {
	for i, o := range candidates {
		at := versionOf(o)
		keys, known := r.keys.Get(at)
		if !known {
			body, err := r.read(ctx, o)
			if err != nil {
				return err
			}
			keys = slices.Collect(maps.Keys(body.Data))
			r.keys.Add(at, keys)
		}
		candidates[i].HoldsKey = slices.Contains(keys, key)
	}
	return nil
}

// RecordKeyHolder records that the winner's family has been seen with the reference's key.
func (p *Pick) RecordKeyHolder() {
	if p.Ref.Selector != nil && p.Ref.Key != "" {
		p.Choice.KeyHeldBy = &api.KeyHolder{Family: p.Winner.Family, Key: p.Ref.Key}
	}
}
