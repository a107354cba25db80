package render

import (
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"
)

const unknownTag = "JSON has no equal of this YAML tag; quote text that starts with an exclamation mark"

var (
	jsonNumber  = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)
	leadingZero = regexp.MustCompile(`^[-+]?0[\d_]+$`)
)

// readScalar rejects the values that YAML 1.1, which Helm reads, and YAML 1.2 read differently.
func readScalar(node *yaml.Node, key string) (any, error) {
	text, tag := node.Value, node.ShortTag()
	if node.Style == 0 { // neither quoted nor tagged
		switch text {
		case "yes", "Yes", "YES", "no", "No", "NO", "on", "On", "ON", "off", "Off", "OFF":
			// Nearly every time series panel has "mode: off", and means the string.
			if key != "mode" || text != "off" {
				return nil, scalarError(node, "could be text or a boolean; quote it, or write true or false")
			}
		}
		if jsonNumber.MatchString(text) { // the library would not tag a very large number as one
			return json.Number(text), nil
		}
	}
	switch tag {
	case "!!str", "!!timestamp", "!!merge":
		return text, nil
	case "!!null":
		return nil, nil
	case "!!bool":
		if value, err := strconv.ParseBool(text); err == nil {
			return value, nil
		}
		return nil, scalarError(node, "is not true or false")
	case "!!int", "!!float":
		return readNumber(node)
	}
	return nil, nodeError(node, unknownTag)
}

func readNumber(node *yaml.Node) (any, error) {
	if leadingZero.MatchString(node.Value) {
		return nil, scalarError(node, "could be text, octal or decimal; quote it, or drop the leading zero")
	}
	text := strings.TrimPrefix(strings.ReplaceAll(node.Value, "_", ""), "+")
	if jsonNumber.MatchString(text) {
		return json.Number(text), nil
	}
	if len(text) <= 100 { // converting digits takes quadratic time
		if integer, ok := new(big.Int).SetString(text, 0); ok {
			return json.Number(integer.String()), nil
		}
	}
	if float, err := strconv.ParseFloat(text, 64); err == nil && !math.IsInf(float, 0) && !math.IsNaN(float) {
		return json.Number(strconv.FormatFloat(float, 'g', -1, 64)), nil
	}
	return nil, scalarError(node, "is not a number that JSON can hold; quote it if it is text")
}

func scalarError(node *yaml.Node, why string) error {
	located := nodeError(node, fmt.Sprintf("%.40q %s", node.Value, why))
	located.redacted = "this value " + why
	return located
}
