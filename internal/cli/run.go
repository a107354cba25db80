package cli

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"

	"hashboard.dev/hashboard/controllers"
	"hashboard.dev/hashboard/internal/tuning"
)

func newRun() *cobra.Command {
	options := tuning.Defaults()
	manager := ctrl.Options{LeaderElectionReleaseOnCancel: true}
	var logging zap.Options
	var shard, served string
	rules := clientcmd.NewDefaultClientConfigLoadingRules()

	command := &cobra.Command{
		Use:   "run",
		Short: "Run the operator",
		Long:  "Run the operator against the cluster of --kubeconfig or KUBECONFIG, or the one that it runs in.",
		Example: `  hashboard run --leader-elect
  hashboard run --watch-namespaces shop,search --metrics-bind-address 0`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			ctx, stop := untilSignalled(command)
			defer stop()
			if err := checkOptions(&options); err != nil {
				return err
			}
			var err error
			if options.Shard, err = labels.Parse(shard); err != nil {
				return fmt.Errorf("--watch-label-selector: %w", err)
			}
			if err := parseMirrors(&options, served); err != nil {
				return err
			}
			manager.LeaderElectionID = leaseOf(options.Shard)
			// Most of the heap is the long-lived cache, so Go's default of letting the heap double would cost much memory and save little CPU.
			if os.Getenv("GOGC") == "" {
				debug.SetGCPercent(40)
			}
			logger := zap.New(zap.UseFlagOptions(&logging))
			ctrl.SetLogger(logger)
			klog.SetLogger(logger)

			cluster, namespace, err := findCluster(rules, &clientcmd.ConfigOverrides{})
			if err != nil {
				return err
			}
			manager.LeaderElectionNamespace = cmp.Or(manager.LeaderElectionNamespace, namespace)
			options.KubeAuthAccount.Namespace = namespace
			operator, err := controllers.NewManager(ctx, cluster, manager, options)
			if err != nil {
				return err
			}
			return operator.Start(ctx)
		},
	}

	flags := command.Flags()
	flags.StringVar(&rules.ExplicitPath, "kubeconfig", "", "kubeconfig file (default: KUBECONFIG, ~/.kube/config, or the pod's service account)")
	flags.StringVar(&manager.Metrics.BindAddress, "metrics-bind-address", ":8080", "address that serves /metrics; 0 turns it off")
	flags.StringVar(&manager.HealthProbeBindAddress, "health-probe-bind-address", ":8081", "address that serves /healthz and /readyz; 0 turns it off")
	flags.StringVar(&manager.PprofBindAddress, "pprof-bind-address", "0", "address that serves /debug/pprof; 0 turns it off")
	flags.BoolVar(&manager.LeaderElection, "leader-elect", false, "act only while holding a lease, so that several replicas can run")
	flags.StringVar(&manager.LeaderElectionNamespace, "leader-election-namespace", "", "namespace of the lease (default: the pod's, or that of the kubeconfig context)")
	manager.LeaseDuration = flags.Duration("leader-election-lease-duration", 15*time.Second, "how long after the leader dies another replica takes over")
	flags.StringSliceVar(&options.Namespaces, "watch-namespaces", nil, "watch only these namespaces, which needs only Roles (default: all)")
	flags.StringVar(&shard, "watch-label-selector", "", "reconcile only the resources with these labels, as one shard with a lease of its own (default: all)")
	flags.StringSliceVar(&options.CrossNamespaceReaders, "cross-namespace-readers", nil, "namespaces whose sets may read the ConfigMaps of any other")
	flags.BoolVar(&options.Appliers.Follow, "follow-appliers", options.Appliers.Follow, "use the generations that Argo CD or Flux has deployed, by their own status")
	flags.StringSliceVar(&options.Appliers.ArgoCDClusterNames, "argocd-cluster-names", nil, "names or URLs by which Argo CD knows this cluster, beside in-cluster and https://kubernetes.default.svc")
	flags.StringSliceVar(&options.Mirrors.Kinds, "grafana-operator-kinds", nil, "kinds of grafana-operator v5 whose objects are served as they are, such as GrafanaDashboard, or all (default: none)")
	flags.StringSliceVar(&options.Mirrors.Namespaces, "grafana-operator-namespaces", nil, "serve grafana-operator's objects only in these namespaces (default: all that are watched)")
	flags.StringVar(&served, "grafana-operator-label-selector", "", "serve only the objects of grafana-operator's that have these labels (default: all)")
	flags.StringVar(&options.KubeAuthAccount.Name, "kube-auth-service-account", options.KubeAuthAccount.Name, "the ServiceAccount, in the operator's namespace, whose tokens a Grafana with client.useKubeAuth gets")
	addDownloadFlags(command, &options.Downloads)
	flags.IntVar(&options.Workers, "max-concurrent-reconciles", options.Workers, "resources reconciled at once for each kind, and objects synced at once on each Grafana")
	flags.DurationVar(&options.ResyncPeriod, "default-resync-period", options.ResyncPeriod, "how often a resource with no resyncPeriod is checked for drift")
	flags.DurationVar(&options.ProbeInterval, "probe-interval", options.ProbeInterval, "how often a healthy Grafana is checked for an outage or lost data")
	flags.DurationVar(&options.SuccessorWait, "successor-wait", options.SuccessorWait, "how long an object outlives its resource, in case a renamed one takes it over")
	flags.DurationVar(&options.CleanupTimeout, "cleanup-timeout", options.CleanupTimeout, "how long a deletion waits for Grafana before it leaves the object behind")

	standard := flag.NewFlagSet("", flag.ContinueOnError)
	logging.BindFlags(standard)
	flags.AddGoFlagSet(standard)

	command.PreRunE = func(*cobra.Command, []string) error {
		if *manager.LeaseDuration < time.Second {
			return errors.New("--leader-election-lease-duration must be at least 1s")
		}
		// These are the proportions of the usual 15, 10 and 2 seconds.
		manager.RenewDeadline, manager.RetryPeriod = new(*manager.LeaseDuration*2/3), new(*manager.LeaseDuration*2/15)
		return nil
	}
	return command
}

func checkOptions(options *tuning.Options) error {
	if err := cmp.Or(checkNamespaces("watch-namespaces", options.Namespaces), checkNamespaces("cross-namespace-readers", options.CrossNamespaceReaders)); err != nil {
		return err
	}
	for i, name := range options.Appliers.ArgoCDClusterNames {
		options.Appliers.ArgoCDClusterNames[i] = strings.TrimSpace(name)
	}
	switch {
	case len(validation.IsDNS1123Subdomain(options.KubeAuthAccount.Name)) > 0:
		return fmt.Errorf("--kube-auth-service-account: %q is not the name of a ServiceAccount", options.KubeAuthAccount.Name)
	case options.Workers < 1:
		return errors.New("--max-concurrent-reconciles must be at least 1")
	case options.ResyncPeriod < time.Second:
		return errors.New("--default-resync-period must be at least 1s")
	case options.ProbeInterval <= 0:
		return errors.New("--probe-interval must be above 0")
	case options.SuccessorWait < 0, options.CleanupTimeout < 0:
		return errors.New("--successor-wait and --cleanup-timeout cannot be negative")
	}
	return nil
}

// checkNamespaces also trims each name in place.
func checkNamespaces(flag string, namespaces []string) error {
	for i, namespace := range namespaces {
		namespaces[i] = strings.TrimSpace(namespace)
		if problems := validation.IsDNS1123Label(namespaces[i]); len(problems) > 0 {
			return fmt.Errorf("--%s: %q is not a namespace name", flag, namespace)
		}
	}
	return nil
}

// leaseOf names a shard's lease. Replicas of different releases must agree on it.
func leaseOf(shard labels.Selector) string {
	if shard.Empty() {
		return "hashboard.dev"
	}
	return fmt.Sprintf("%.6x.hashboard.dev", sha256.Sum256([]byte(shard.String())))
}
