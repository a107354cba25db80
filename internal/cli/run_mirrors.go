package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/tuning"
)

// parseMirrors checks the --grafana-operator flags, and completes options.Mirrors from them.
func parseMirrors(options *tuning.Options, selector string) (err error) {
	mirrors := &options.Mirrors
	if mirrors.Kinds, err = parseServedKinds(mirrors.Kinds); err != nil {
		return fmt.Errorf("--grafana-operator-kinds: %w", err)
	}
	if mirrors.Selector, err = labels.Parse(selector); err != nil {
		return fmt.Errorf("--grafana-operator-label-selector: %w", err)
	}
	if err := checkNamespaces("grafana-operator-namespaces", mirrors.Namespaces); err != nil {
		return err
	}
	for _, namespace := range mirrors.Namespaces {
		if len(options.Namespaces) > 0 && !slices.Contains(options.Namespaces, namespace) {
			return fmt.Errorf("--grafana-operator-namespaces: %s is not watched; add it to --watch-namespaces", namespace)
		}
	}
	if len(mirrors.Kinds) == 0 && (len(mirrors.Namespaces) > 0 || selector != "") {
		return errors.New("--grafana-operator-namespaces and --grafana-operator-label-selector only narrow --grafana-operator-kinds; set that too, or remove them")
	}
	return nil
}

// parseServedKinds takes a kind's name or plural in any case, as kubectl does.
func parseServedKinds(words []string) (served []string, err error) {
	var all []string
	for _, kind := range conversion.Kinds {
		all = append(all, kind.Name)
	}
	for _, word := range words {
		word = strings.TrimSpace(word)
		switch i := slices.IndexFunc(conversion.Kinds, func(kind conversion.Kind) bool {
			return strings.EqualFold(word, kind.Name) || strings.EqualFold(word, kind.Resource)
		}); {
		case word == "all":
			served = append(served, all...)
		case i >= 0:
			served = append(served, all[i])
		default:
			return nil, fmt.Errorf("%q can't be served; use all, or some of %s", word, strings.Join(all, ", "))
		}
	}
	return served, nil
}
