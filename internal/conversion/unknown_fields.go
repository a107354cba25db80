package conversion

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// apiTypes has the Go type of each of Hashboard's kinds.
var apiTypes = func() map[string]reflect.Type {
	scheme := runtime.NewScheme()
	utilruntime.Must(api.AddToScheme(scheme))
	return scheme.KnownTypes(api.GroupVersion)
}()

// dropUnknownFields removes and reports every field that Hashboard's API lacks, so that the rules need not list them.
func (c *converter) dropUnknownFields(object tree) {
	kind := apiTypes[text(object, "kind")]
	c.prune(object, kind, "")
	if err := decodeInto(object, reflect.New(kind).Interface()); err != nil {
		c.note("a value has to be corrected by hand: %s", fault.Decoding("", err))
	}
}

func decodeInto(object tree, typed any) error {
	encoded, _ := json.Marshal(object) // it was decoded from JSON
	return json.Unmarshal(encoded, typed)
}

func (c *converter) prune(value any, into reflect.Type, path string) {
	if reflect.PointerTo(into).Implements(reflect.TypeFor[json.Unmarshaler]()) {
		return // the type accepts any content
	}
	switch into.Kind() {
	case reflect.Pointer:
		c.prune(value, into.Elem(), path)
	case reflect.Slice:
		items, _ := value.([]any)
		for i, item := range items {
			c.prune(item, into.Elem(), fmt.Sprintf("%s[%d]", path, i))
		}
	case reflect.Struct:
		object, _ := value.(tree)
		for _, key := range keys(object) {
			switch field, known := fieldOf(into, key); {
			case object[key] == nil:
				delete(object, key)
			case !known:
				c.noteUnknownField(strings.TrimPrefix(path+"."+key, "."), object[key])
				delete(object, key)
			case object[key] == "" && field.Type.Kind() == reflect.String && strings.Contains(field.Tag.Get("json"), "omitempty"):
				delete(object, key) // an empty string meant "unset", and Hashboard's schema refuses it
			default:
				c.prune(object[key], field.Type, path+"."+key)
			}
		}
	}
}

func fieldOf(object reflect.Type, key string) (reflect.StructField, bool) {
	for field := range object.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			if inner, found := fieldOf(field.Type, key); found {
				return inner, true
			}
		case name == key:
			return field, true
		}
	}
	return reflect.StructField{}, false
}

func (c *converter) noteUnknownField(path string, value any) {
	if why := c.whyNotNeeded(path, value); why != "" {
		c.noteNeedless(path, why)
	} else {
		c.note("%s is not carried over: Hashboard has no such field", path)
	}
}

// reportRest reports the fields that are left in an old spec after a rule has moved the known ones to a new spec.
func (c *converter) reportRest(rest tree, path string) {
	for _, key := range keys(rest) {
		if inner, _ := rest[key].(tree); len(inner) > 0 {
			c.reportRest(inner, path+"."+key)
		} else if !blank(rest[key]) {
			c.noteUnknownField(path+"."+key, rest[key])
		}
	}
}
