package workload

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// globalSection holds the keys that come before any section, such as instance_name.
const globalSection = "global"

var (
	sectionName = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_. -]*$`)
	keyName     = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_./-]*$`)
	plainValue  = regexp.MustCompile(`^[A-Za-z0-9_.,:/@+=-]*$`)
	expansion   = regexp.MustCompile(`\$(__\w+)?\{[^}]+\}`)
)

// Config is grafana.ini, by section and key.
type Config map[string]map[string]string

// LayerRefs returns the references in configFrom, in order.
func LayerRefs(g *api.Grafana) (refs []source.Ref) {
	for i, layer := range g.Spec.ConfigFrom {
		field := fmt.Sprintf("configFrom[%d].", i)
		switch {
		case layer.ConfigMapRef != nil:
			refs = append(refs, source.RefByName(field+"configMapRef", source.ConfigMap, g.Namespace, layer.ConfigMapRef.Name, layer.ConfigMapRef.Key))
		case layer.SecretRef != nil:
			refs = append(refs, source.RefByName(field+"secretRef", source.Secret, g.Namespace, layer.SecretRef.Name, layer.SecretRef.Key))
		case layer.ConfigMapSelector != nil:
			refs = append(refs, source.RefBySelector(field+"configMapSelector", g.Namespace, layer.ConfigMapSelector))
		}
	}
	return refs
}

// MergeConfig merges the layers in order, and then spec.config.
func MergeConfig(g *api.Grafana, layers []render.Document) (Config, error) {
	// Grafana 13 has run out of memory compressing replies.
	merged := tree{"server": tree{"enable_gzip": false}}
	mergeLayer := func(document render.Document, reason string) error {
		values, err := render.ParseValues(document)
		if err != nil {
			return fault.New(reason, "%w", err)
		}
		if _, err := flatten(values, document.Secret); err != nil {
			return fault.New(reason, "%s: %w", document.Origin, err)
		}
		merged = render.Merge(merged, values)
		return nil
	}
	for _, layer := range layers {
		if err := mergeLayer(layer, api.ReasonInvalidContent); err != nil {
			return nil, err
		}
	}
	if g.Spec.Config != nil {
		if err := mergeLayer(render.Document{Origin: "spec.config", Bytes: g.Spec.Config.Raw}, api.ReasonInvalidSpec); err != nil {
			return nil, err
		}
	}
	return flatten(merged, true)
}

// flatten validates a layer and converts it to a Config. Errors never quote a value. For a Secret they do not quote
// names either, because a mistyped line can turn a password into a name.
func flatten(values tree, secret bool) (Config, error) {
	refuse := func(name, problem string) error {
		if secret {
			return fmt.Errorf("an entry %s", problem)
		}
		return fmt.Errorf("%q %s", name, problem)
	}
	config := Config{}
	for _, section := range slices.Sorted(maps.Keys(values)) {
		keys, isSection := values[section].(tree)
		if !sectionName.MatchString(section) || !isSection && values[section] != nil {
			return nil, refuse(section, "is not a section that holds keys")
		}
		config[section] = map[string]string{}
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			name := section + "." + key
			switch keys[key].(type) {
			case nil:
				continue
			case string, bool, json.Number:
			default:
				return nil, refuse(name, "must be a string, number or boolean; a section such as auth.github is written with its dot")
			}
			value := fmt.Sprint(keys[key])
			switch {
			case !keyName.MatchString(key):
				return nil, refuse(name, "has a character that a key cannot have")
			case strings.ContainsAny(strings.TrimRight(value, "\r\n"), "\r\n\x00"):
				return nil, refuse(name, "has a line break; mount the text as a file and use $__file{path}")
			case name == "security.admin_password" || name == "security.admin_user":
				if expansion.MatchString(value) {
					return nil, refuse(name, "cannot be expanded by Grafana, because the operator has to know the admin's credentials; name your Secret in spec.adminUser and spec.adminPassword")
				}
			}
			config[section][key] = strings.TrimRight(value, "\r\n")
		}
	}
	return config, nil
}

// INI returns grafana.ini. The admin login is left out, so that changing it does not restart the pod.
func (c Config) INI() []byte {
	var file bytes.Buffer
	write := func(section string) {
		for _, key := range slices.Sorted(maps.Keys(c[section])) {
			value := c[section][key]
			if section == "security" && (key == "admin_user" || key == "admin_password") {
				continue
			}
			// Grafana's parser reads everything up to the line's last """ as text, including other quotes.
			if !plainValue.MatchString(value) {
				value = `"""` + value + `"""`
			}
			fmt.Fprintf(&file, "%s = %s\n", key, value)
		}
	}
	write(globalSection)
	for _, section := range slices.Sorted(maps.Keys(c)) {
		if section != globalSection {
			start := file.Len()
			header, _ := fmt.Fprintf(&file, "[%s]\n", section)
			if write(section); file.Len() == start+header {
				file.Truncate(start)
			}
		}
	}
	return file.Bytes()
}

// listener is the scheme and port that Grafana serves on. The probes and the Service must match it.
type listener struct {
	scheme string
	port   int32
}

func (c Config) listener() (listener, error) {
	port, err := strconv.ParseUint(cmp.Or(c["server"]["http_port"], "3000"), 10, 16)
	if err != nil || port == 0 {
		return listener{}, fault.New(api.ReasonInvalidSpec, "the setting server.http_port must be a number from 1 to 65535")
	}
	switch c["server"]["protocol"] {
	case "", "http":
		return listener{"http", int32(port)}, nil
	case "https", "h2":
		return listener{"https", int32(port)}, nil
	}
	return listener{}, fault.New(api.ReasonInvalidSpec, "the setting server.protocol must be http, https or h2")
}
