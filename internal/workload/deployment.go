package workload

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/utils/ptr"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/jsonlist"
)

const (
	repository     = "docker.io/grafana/grafana"
	defaultVersion = "13.1.3"
	// grafanaUser is the uid of the user in Grafana's image.
	grafanaUser = 472

	containerName = "grafana"
	containerPort = "grafana-http"
	dataVolume    = "grafana-data"

	// inputsAnnotation is a digest of everything that Grafana reads only at startup, so a change restarts the pod.
	inputsAnnotation = "hashboard.dev/inputs"
)

func deploymentOf(g *api.Grafana, in Inputs, l listener) (*appsv1ac.DeploymentApplyConfiguration, gossip, error) {
	spec, err := deploymentSpec(g, l)
	if err != nil {
		return nil, gossip{}, err
	}
	spec.Template.WithLabels(Labels(g)).WithAnnotations(labels.Set{inputsAnnotation: in.digest()})
	if err := addPlugins(grafanaContainer(spec), keepBundledPlugins(g, in, spec)); err != nil {
		return nil, gossip{}, err
	}
	shared := addGossip(g, in, spec)
	if in.Stopped {
		spec.WithReplicas(0)
	}
	return appsv1ac.Deployment(NamesOf(g).Deployment, g.Namespace).WithSpec(spec).
		WithAnnotations(labels.Set{pluginsAnnotation: string(encode(in.Plugins))}), shared, nil
}

// deploymentSpec merges spec.deployment over the defaults. The defaults leave replicas unset, for an autoscaler.
func deploymentSpec(g *api.Grafana, l listener) (*appsv1ac.DeploymentSpecApplyConfiguration, error) {
	defaults, override := treeOf(defaultDeploymentSpec(g, l)), specOf(g.Spec.Deployment)
	dropOverriddenSelector(defaults, override)
	pod, podOverride := at(defaults, "template", "spec"), at(override, "template", "spec")
	dropOverriddenItems(pod, podOverride, "volumes")
	container, containerOverride := jsonlist.Named(pod["containers"], containerName), jsonlist.Named(podOverride["containers"], containerName)
	dropOverriddenItems(container, containerOverride, "ports")
	for _, probe := range []string{"startupProbe", "readinessProbe", "livenessProbe"} {
		for _, handler := range []string{"exec", "httpGet", "tcpSocket", "grpc"} {
			if at(containerOverride, probe, handler) != nil && at(container, probe, handler) == nil {
				delete(at(container, probe), "httpGet")
				delete(at(container, probe), "tcpSocket")
			}
		}
	}
	// The image's entry point exits if a variable is set beside its __FILE form.
	for _, variable := range []string{userKey, passwordKey, userKey + "__FILE", passwordKey + "__FILE"} {
		if jsonlist.Named(containerOverride["env"], variable) != nil {
			return nil, fault.New(api.ReasonInvalidSpec,
				"spec.deployment sets %s, which the operator could not follow; name your Secret in spec.adminUser and spec.adminPassword, "+
					"or put the login in the Secret %s", variable, NamesOf(g).Credentials)
		}
	}

	spec, err := merge[appsv1.DeploymentSpec, appsv1ac.DeploymentSpecApplyConfiguration]("deployment", defaults, override)
	if err == nil && grafanaContainer(spec) == nil {
		return nil, fault.New(api.ReasonInvalidSpec, "spec.deployment removes the container %s", containerName)
	}
	return spec, err
}

func grafanaContainer(spec *appsv1ac.DeploymentSpecApplyConfiguration) *corev1ac.ContainerApplyConfiguration {
	if spec.Template == nil || spec.Template.Spec == nil {
		return nil
	}
	containers := spec.Template.Spec.Containers
	if i := slices.IndexFunc(containers, func(c corev1ac.ContainerApplyConfiguration) bool { return ptr.Deref(c.Name, "") == containerName }); i >= 0 {
		return &containers[i]
	}
	return nil
}

func defaultDeploymentSpec(g *api.Grafana, l listener) *appsv1ac.DeploymentSpecApplyConfiguration {
	names := NamesOf(g)
	data, strategy := emptyDir(dataVolume), appsv1.RollingUpdateDeploymentStrategyType
	if pvc := MountedPVC(g); pvc != "" {
		// Two pods must never share one SQLite file, and the second could not attach the volume anyway.
		strategy = appsv1.RecreateDeploymentStrategyType
		data = corev1ac.Volume().WithName(dataVolume).WithPersistentVolumeClaim(corev1ac.PersistentVolumeClaimVolumeSource().WithClaimName(pvc))
	}

	pod := corev1ac.PodSpec().
		WithServiceAccountName(names.ServiceAccount).
		WithSecurityContext(corev1ac.PodSecurityContext().
			WithRunAsNonRoot(true).WithRunAsUser(grafanaUser).WithRunAsGroup(grafanaUser).
			WithFSGroup(grafanaUser).WithFSGroupChangePolicy(corev1.FSGroupChangeOnRootMismatch).
			WithSeccompProfile(corev1ac.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault))).
		WithContainers(defaultContainer(g, l)).
		WithVolumes(data, emptyDir("grafana-logs"), emptyDir("grafana-tmp"),
			corev1ac.Volume().WithName("grafana-ini").WithSecret(corev1ac.SecretVolumeSource().WithSecretName(names.INI)))
	return appsv1ac.DeploymentSpec().
		WithSelector(metav1ac.LabelSelector().WithMatchLabels(Labels(g))).
		WithStrategy(appsv1ac.DeploymentStrategy().WithType(strategy)).
		WithTemplate(corev1ac.PodTemplateSpec().WithSpec(pod).
			WithLabels(labels.Set{"app": g.Name}).
			WithAnnotations(labels.Set{"kubectl.kubernetes.io/default-container": containerName}))
}

func emptyDir(name string) *corev1ac.VolumeApplyConfiguration {
	return corev1ac.Volume().WithName(name).WithEmptyDir(corev1ac.EmptyDirVolumeSource())
}

func defaultContainer(g *api.Grafana, l listener) *corev1ac.ContainerApplyConfiguration {
	mount := func(volume, path string) *corev1ac.VolumeMountApplyConfiguration {
		return corev1ac.VolumeMount().WithName(volume).WithMountPath(path)
	}
	// The login comes from the applied Secret, so a pod with no database gets the password that the operator uses.
	credential := func(key string) *corev1ac.EnvVarApplyConfiguration {
		return corev1ac.EnvVar().WithName(key).WithValueFrom(corev1ac.EnvVarSource().
			WithSecretKeyRef(corev1ac.SecretKeySelector().WithName(NamesOf(g).Applied).WithKey(key)))
	}
	port := intstr.FromString(containerPort)
	health := func() *corev1ac.ProbeApplyConfiguration {
		return corev1ac.Probe().WithTimeoutSeconds(3).WithPeriodSeconds(5).
			WithHTTPGet(corev1ac.HTTPGetAction().WithPath("/api/health").WithPort(port).WithScheme(corev1.URIScheme(strings.ToUpper(l.scheme))))
	}
	return corev1ac.Container().WithName(containerName).WithImage(image(g.Spec.Version)).
		WithPorts(corev1ac.ContainerPort().WithName(containerPort).WithContainerPort(l.port).WithProtocol(corev1.ProtocolTCP)).
		WithEnv(credential(userKey), credential(passwordKey)).
		WithResources(corev1ac.ResourceRequirements().WithRequests(corev1.ResourceList{
			corev1.ResourceCPU: resource.MustParse("100m"), corev1.ResourceMemory: resource.MustParse("256Mi"),
		})).
		WithSecurityContext(corev1ac.SecurityContext().WithAllowPrivilegeEscalation(false).WithReadOnlyRootFilesystem(true).
			WithCapabilities(corev1ac.Capabilities().WithDrop("ALL"))).
		WithVolumeMounts(mount(dataVolume, "/var/lib/grafana"), mount("grafana-logs", "/var/log/grafana"), mount("grafana-tmp", "/tmp"),
			mount("grafana-ini", "/etc/grafana/"+iniKey).WithSubPath(iniKey).WithReadOnly(true)).
		// The startup probe allows fifteen minutes, for migrations and plugin downloads.
		WithStartupProbe(health().WithFailureThreshold(180)).
		WithReadinessProbe(health()).
		// Liveness uses TCP: /api/health fails when the database is down, which a restart does not fix, and
		// /healthz is redirected when Grafana is served from a sub-path.
		WithLivenessProbe(corev1ac.Probe().WithFailureThreshold(6).WithTCPSocket(corev1ac.TCPSocketAction().WithPort(port)))
}

func image(version string) string {
	// A "/" or ":" marks a whole image reference, except for the colon in a digest such as 13.1.3@sha256:0123.
	if name, _, _ := strings.Cut(version, "@"); strings.ContainsAny(name, "/:") {
		return version
	}
	return repository + ":" + cmp.Or(version, defaultVersion)
}
