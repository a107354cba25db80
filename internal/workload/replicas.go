package workload

import (
	"cmp"
	"net"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"k8s.io/utils/ptr"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Every replica of Grafana evaluates every alert rule. The replicas gossip about the notifications that they have sent,
// so that the others don't send them too, and they find each other through a headless Service.
const (
	alertingSection = "unified_alerting"
	gossipPort      = 9094
	podIPVariable   = "POD_IP"
	peersVariable   = "GF_UNIFIED_ALERTING_HA_PEERS"
)

// gossip says how far a Grafana's replicas are set up to share their notifications.
type gossip struct {
	// needsService means that ha_peers names the Service <name>-alerting, or will.
	needsService bool
	// postponed means that the pods will get ha_peers with their next change.
	postponed bool
}

// addGossip gives several replicas the settings that they need to gossip, and gives POD_IP to a config that refers to it.
func addGossip(g *api.Grafana, in Inputs, spec *appsv1ac.DeploymentSpecApplyConfiguration) gossip {
	container := grafanaContainer(spec)
	automatic := hasSeveralReplicas(g, in, spec) && !OnSQLite(g, in) && !choosesPeers(g, in) && envIndex(container, peersVariable) < 0
	result := gossip{needsService: automatic || strings.Contains(setting(g, in, alertingSection, "ha_peers"), NamesOf(g).Alerting)}
	if in.postponeGossip {
		result.postponed = automatic
		return result
	}

	add := func(variable *corev1ac.EnvVarApplyConfiguration) {
		if envIndex(container, *variable.Name) < 0 {
			container.WithEnv(variable)
		}
	}
	if automatic || strings.Contains(string(in.Config.INI()), "{"+podIPVariable+"}") {
		add(corev1ac.EnvVar().WithName(podIPVariable).WithValueFrom(corev1ac.EnvVarSource().
			WithFieldRef(corev1ac.ObjectFieldSelector().WithFieldPath("status.podIP"))))
	}
	if !automatic {
		return result
	}
	_, port, _ := net.SplitHostPort(setting(g, in, alertingSection, "ha_listen_address")) // an unset address gives no port
	port = cmp.Or(port, strconv.Itoa(gossipPort))
	for _, entry := range []struct{ key, value string }{
		{"ha_peers", peersHost(g) + ":" + port},
		// An IPv6 address needs the brackets, and an IPv4 address may have them.
		{"ha_advertise_address", "[$(" + podIPVariable + ")]:" + port},
		// The label keeps out the gossip of another Grafana, whose pod may have had this address before.
		{"ha_label", g.Namespace + "/" + g.Name},
	} {
		if setting(g, in, alertingSection, entry.key) == "" {
			add(corev1ac.EnvVar().WithName(variableOf(alertingSection, entry.key)).WithValue(entry.value))
		}
	}
	return result
}

func peersHost(g *api.Grafana) string { return NamesOf(g).Alerting + "." + g.Namespace + ".svc" }

// hasSeveralReplicas stays true once the pods gossip, so that an autoscaler that goes down to one replica restarts no pod.
func hasSeveralReplicas(g *api.Grafana, in Inputs, spec *appsv1ac.DeploymentSpecApplyConfiguration) bool {
	return ptr.Deref(spec.Replicas, 0) > 1 || Replicas(in.Running) > 1 || gossips(g, in.Running)
}

// gossips reports whether the operator has given a Deployment its peers.
func gossips(g *api.Grafana, d *appsv1.Deployment) bool {
	return d != nil && slices.ContainsFunc(d.Spec.Template.Spec.Containers, func(c corev1.Container) bool {
		return slices.ContainsFunc(c.Env, func(variable corev1.EnvVar) bool {
			return variable.Name == peersVariable && strings.HasPrefix(variable.Value, peersHost(g)+":")
		})
	})
}

// choosesPeers reports whether the user has said how the replicas find each other. An empty ha_peers says that they don't.
func choosesPeers(g *api.Grafana, in Inputs) bool {
	_, inConfig := in.Config[alertingSection]["ha_peers"]
	return inConfig || setting(g, in, alertingSection, "ha_peers") != "" || setting(g, in, alertingSection, "ha_redis_address") != ""
}

// alertingServiceOf also lists pods that aren't ready, so that replicas which start together find each other before they send.
func alertingServiceOf(g *api.Grafana) *corev1ac.ServiceApplyConfiguration {
	port := func(name string, protocol corev1.Protocol) *corev1ac.ServicePortApplyConfiguration {
		return corev1ac.ServicePort().WithName(name).WithProtocol(protocol).WithPort(gossipPort).WithTargetPort(intstr.FromInt32(gossipPort))
	}
	return corev1ac.Service(NamesOf(g).Alerting, g.Namespace).WithSpec(corev1ac.ServiceSpec().
		WithClusterIP(corev1.ClusterIPNone).WithPublishNotReadyAddresses(true).WithSelector(Labels(g)).
		WithPorts(port("grafana-alert", corev1.ProtocolTCP), port("grafana-alert-udp", corev1.ProtocolUDP)))
}
