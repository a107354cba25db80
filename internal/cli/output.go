package cli

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
)

// reportFormat is the value of --output.
type reportFormat string

func (f *reportFormat) String() string { return string(*f) }
func (*reportFormat) Type() string     { return "string" }

func (f *reportFormat) Set(value string) error {
	if value != "text" && value != "json" {
		return errors.New("it must be text or json")
	}
	*f = reportFormat(value)
	return nil
}

func (f *reportFormat) addFlag(command *cobra.Command) {
	*f = "text"
	command.Flags().VarP(f, "output", "o", "text or json")
}

func (f *reportFormat) print(command *cobra.Command, report fmt.Stringer) error {
	if *f == "text" {
		_, err := fmt.Fprint(command.OutOrStdout(), report)
		return err
	}
	encoder := json.NewEncoder(command.OutOrStdout())
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(report)
}

// exitOneIf makes the command exit with 1 without printing an error.
func exitOneIf(command *cobra.Command, found bool) error {
	if !found {
		return nil
	}
	command.SilenceErrors = true
	return ErrFound
}
