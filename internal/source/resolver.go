package source

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"
	corev1 "k8s.io/api/core/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// Data is the body of a ConfigMap or Secret, by key.
type Data map[string][]byte

// DataOf returns a ConfigMap's text and binary keys together.
func DataOf(configMap *corev1.ConfigMap) Data {
	data := make(Data, len(configMap.Data)+len(configMap.BinaryData))
	maps.Copy(data, configMap.BinaryData)
	for key, text := range configMap.Data {
		data[key] = []byte(text)
	}
	return data
}

// Body is what the catalog doesn't keep of an object.
type Body struct {
	Data        Data
	Annotations map[string]string
}

// ReadFunc fetches an object's body. For one that is gone it returns a SourceNotFound fault.
type ReadFunc func(ctx context.Context, o Object) (Body, error)

// Content is the bytes that a reference led to.
type Content struct {
	// Origin names them in messages, such as "ConfigMap shop-5f7h, key shop.json".
	Origin string
	Key    string
	Bytes  []byte
	// Secret content must not be quoted in a message.
	Secret bool
	// Salt is known only to those who may read that Secret.
	Salt string
	// Field is the reference's.
	Field string
}

// Credential strips what editors and echo add. Spaces may be part of a password.
func (c Content) Credential() string { return strings.Trim(string(c.Bytes), "\uFEFF\r\n") }

// Resolver follows references through a catalog.
type Resolver struct {
	Catalog *Catalog
	read    ReadFunc
	// keys spares a selector that matches several families from reading them all on every pass.
	keys *lru.Cache[revision, []string]
	// contents does the same for a family whose names don't show that it is one group.
	contents *lru.Cache[inspection, Contents]
}

// revision has the name too, since objects from a file have neither uid nor version.
type revision struct {
	name, uid string
	version   uint64
}

func revisionOf(o Object) revision {
	return revision{nameKey(o.Kind, o.Namespace, o.Name), o.UID, o.Version}
}

type inspection struct {
	revision
	folderAnnotation string
}

// NewResolver returns a resolver that chooses from catalog and fetches bodies with read.
func NewResolver(catalog *Catalog, read ReadFunc) *Resolver {
	keys, _ := lru.New[revision, []string](16384) // fails only for a size below 1
	contents, _ := lru.New[inspection, Contents](16384)
	return &Resolver{Catalog: catalog, read: read, keys: keys, contents: contents}
}

// Resolve picks the current generation. It reads bodies only to tell families apart by key, and groups by their dashboards.
func (r *Resolver) Resolve(ctx context.Context, ref Ref, past api.Choice) (Pick, error) {
	candidates, err := r.Catalog.Candidates(ref)
	if err == nil && ref.Key != "" && needsHolders(ref, candidates, past) {
		err = r.markHolders(ctx, candidates, ref.Key)
	}
	if err != nil {
		return Pick{Ref: ref, Choice: past}, err
	}

	pick, err := Choose(ref, candidates, past)
	if len(candidates) == 0 && ref.Selector == nil {
		if near := r.Catalog.NearMisses(ref); len(near) > 0 {
			err = fmt.Errorf("%w; similar names: %s", err, fault.List(near))
		}
	}
	family := candidates
	if !ref.OfMember {
		if err != nil || !ref.Tidies() {
			return pick, err
		}
		family = append([]Object{pick.Winner}, pick.Older...)
	}
	var readErr error
	if pick.groups, readErr = r.Groups(ctx, family, ref.FolderAnnotation); readErr != nil {
		return Pick{Ref: ref, Choice: past}, readErr
	}
	if ref.OfMember && Readable(pick.groups) > 1 {
		// The set sees the same groups, and narrows the member to one. It learns from Winner which that is.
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
		at := inspection{revisionOf(o), folderAnnotation}
		contents, known := r.contents.Get(at)
		if !known {
			body, err := r.read(ctx, o)
			if fault.Reason(err) == api.ReasonSourceNotFound {
				continue // it has just been pruned, and the catalog is about to hear of that
			} else if err != nil {
				return nil, err
			}
			contents = ContentsOf(body, folderAnnotation)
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
	key, keys := pick.Ref.Key, slices.Sorted(maps.Keys(data))
	switch {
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
	return Content{
		Origin: object + ", key " + key, Key: key, Bytes: data[key],
		Secret: pick.Winner.Kind == Secret, Salt: pick.Winner.salt, Field: pick.Ref.Field,
	}, nil
}

// ReadAll returns every key of the winner.
func (r *Resolver) ReadAll(ctx context.Context, pick Pick) (Data, error) {
	body, err := r.read(ctx, pick.Winner)
	return body.Data, err
}

func (r *Resolver) markHolders(ctx context.Context, candidates []Object, key string) error {
	for i, o := range candidates {
		at := revisionOf(o)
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

// NoteKeyHeld records that the winner's family has been seen with the reference's key.
func (p *Pick) NoteKeyHeld() {
	if p.Ref.Selector != nil && p.Ref.Key != "" {
		p.Choice.KeyHeldBy = &api.KeyHolder{Family: p.Winner.Family, Key: p.Ref.Key}
	}
}
