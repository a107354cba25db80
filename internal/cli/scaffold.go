package cli

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/internal/tools/scaffold"
)

func newInit() *cobra.Command {
	var target scaffold.Target
	var selector string
	command := &cobra.Command{
		Use:   "init FOLDER",
		Short: "Start a kustomization with a Grafana and one dashboard",
		Long: `Start a kustomization with a Grafana and one dashboard. No file is overwritten.

By default Hashboard runs the Grafana. With --url it connects to one that runs already, and
with --instance-selector the dashboard goes to Grafana resources that are declared elsewhere.`,
		Example: `  hashboard init dashboards
  hashboard init dashboards --url https://grafana.example.com
  hashboard init dashboards --instance-selector instance=main`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if len(args) != 1 || args[0] == "" || args[0] == "-" {
				return errors.New("name one folder to write to")
			}
			if target.InstanceSelector, err = parseInstanceSelector(selector); err != nil {
				return err
			}
			if target.URL = strings.TrimSpace(target.URL); target.URL != "" {
				if parsed, err := url.Parse(target.URL); err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Host == "" || parsed.User != nil {
					return errors.New("--url must start with http:// or https://, and hold no login, since it goes into Git")
				}
			}
			written, err := scaffold.Init(command.Context(), args[0], target)
			if err != nil {
				return err
			}
			if target.URL != "" {
				command.PrintErrln("Before you apply it, create the Secret that grafana.yaml names.")
			}
			return printWritten(command, written)
		},
	}
	command.Flags().StringVar(&target.URL, "url", "", "the address of a Grafana that runs already")
	command.Flags().StringVar(&selector, "instance-selector", "", "labels of an existing Grafana resource, such as instance=main")
	command.MarkFlagsMutuallyExclusive("url", "instance-selector")
	return command
}

func newAdd() *cobra.Command {
	var dashboard scaffold.Dashboard
	var selector string
	command := &cobra.Command{
		Use:   "add FILE FOLDER",
		Short: "Add a dashboard to a kustomization",
		Long: `Add a dashboard to the kustomization in FOLDER: the file, a generator for it, and a
GrafanaDashboard, all named after the file. A file that is in FOLDER already stays where it
is. A .jsonnet file brings along the files beside it that it imports. The rest of
kustomization.yaml keeps its text, and no other file is overwritten.`,
		Example: `  hashboard add ~/Downloads/Shop-1767225600000.json dashboards --folder Shop
  hashboard add dashboards/cart.json dashboards --adopt`,
		RunE: func(command *cobra.Command, args []string) (err error) {
			if len(args) != 2 || args[0] == "-" {
				return errors.New("name a dashboard's file, and then the folder of a kustomization")
			}
			if dashboard.Spec.InstanceSelector, err = parseInstanceSelector(selector); err != nil {
				return err
			}
			files, err := readFiles(args[:1], nil)
			if err != nil {
				return err
			} else if len(files) != 1 || !files[0].Named {
				return fmt.Errorf("%s is a folder; name a dashboard's file first", args[0])
			}
			dashboard.FileName, dashboard.Content = args[0], files[0].Content
			written, err := scaffold.Add(command.Context(), args[1], dashboard)
			if err != nil {
				return err
			}
			return printWritten(command, written)
		},
	}
	command.Flags().StringVar(&dashboard.Spec.Folder, "folder", "", "the folder path in Grafana, such as Shop/Checkout (default the namespace's name)")
	command.Flags().BoolVar(&dashboard.Spec.Adopt, "adopt", false, "take over a dashboard of the same uid that Grafana has already")
	command.Flags().StringVar(&selector, "instance-selector", "", "labels of the Grafana resource to select (default as the other dashboards do)")
	return command
}

// parseInstanceSelector returns nil if the flag is not set.
func parseInstanceSelector(flag string) (*metav1.LabelSelector, error) {
	if strings.TrimSpace(flag) == "" {
		return nil, nil
	}
	selector, err := metav1.ParseToLabelSelector(flag)
	if err != nil {
		return nil, fmt.Errorf("--instance-selector: %w", err)
	}
	return selector, nil
}

func printWritten(command *cobra.Command, paths []string) error {
	_, err := fmt.Fprintf(command.OutOrStdout(), "wrote %s\n", strings.Join(paths, "\nwrote "))
	return err
}
