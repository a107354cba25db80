package grafana

import (
	"cmp"
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

// workloadResult is filled in as far as reconcileWorkload got.
type workloadResult struct {
	// choices and layers are those of the inputs.
	choices []api.Choice
	layers  []source.Pick
	// admin is the login that Grafana should have.
	admin   workload.Admin
	storage storageResult
	// pluginsChangeAt is when a wait for a change of plugins ends, if there is one.
	pluginsChangeAt time.Time
	// applied means that the Deployment has been given the layers.
	applied bool
	// othersService means that the replicas find each other through a Service that no watch shows.
	othersService bool
	// notes are added to the Ready message.
	notes []string
}

// reconcileManaged runs a Grafana that is in this shard, and completes the settings for reaching a Grafana of any shard.
// The settings come from the objects that exist, so a broken spec doesn't cut dashboards off from a pod that still serves.
func (r *Reconciler) reconcileManaged(ctx context.Context, s *scope, settings instance.Settings, inShard bool) (result outcome) {
	if err := r.readLiveObjects(ctx, s); err != nil {
		return outcome{settings: invalidate(settings, cmp.Or(s.live.notOurs, err)), problem: mainProblem(settings.Invalid, err)}
	}
	if inShard {
		if result.problem = r.protectData(ctx, s); result.problem == nil && !s.grafana.Spec.Suspend {
			result.workload, result.problem = r.reconcileWorkload(ctx, s)
		}
	}
	result.settings, result.notes = r.withManagedAddress(s, settings)
	result.notes, result.rollout = append(result.notes, result.workload.notes...), workload.CheckRollout(s.live.deployment)
	// During a rollout the old pod could take the new password, and the new pod miss it.
	if result.settings.Invalid == nil && result.rollout == nil {
		result.problem = mainProblem(result.problem, r.rotateAdmin(ctx, s, result.settings.Client, result.workload.admin))
	}
	if !s.grafana.UsesKubeAuth() {
		result.settings.Client = withLogin(result.settings.Client, workload.AdminIn(s.live.credentials.Applied))
	}
	return result
}

// reconcileExternal leaves running whatever the operator once ran for a Grafana that is now
// external. That workload may hold data, and may be the very server that the spec now points at.
func (r *Reconciler) reconcileExternal(ctx context.Context, s *scope) (notes []string, err error) {
	names := workload.NamesOf(s.grafana)
	deployment, pvc := metadataOf(deploymentKind), metadataOf(pvcKind)
	if r.Cluster.Cache.Get(ctx, s.key(names.Deployment), deployment) == nil && workload.OwnedBy(s.grafana, deployment) {
		notes = []string{"Deployment " + names.Deployment + " is no longer updated, and runs until you delete it or this resource"}
	}
	if err := r.Cluster.Cache.Get(ctx, s.key(names.PVC), pvc); err != nil || !workload.OwnedBy(s.grafana, pvc) {
		return notes, client.IgnoreNotFound(err)
	}
	if err := r.readLiveObjects(ctx, s); err != nil {
		return notes, err
	}
	return notes, r.protectData(ctx, s)
}

// reconcileWorkload writes those of a managed Grafana's objects that differ from the spec.
func (r *Reconciler) reconcileWorkload(ctx context.Context, s *scope) (result workloadResult, err error) {
	if s.live.notOurs != nil {
		return result, s.live.notOurs
	}
	in, err := r.loadInputs(ctx, s)
	if result.choices, result.layers = in.choices, in.layers; err != nil {
		return result, err
	}
	// The spec is checked before any write, because a PVC must not be replaced for a spec that can't run.
	objects, err := workload.Build(s.grafana, in.Inputs)
	if err != nil {
		return result, err
	}
	names := workload.NamesOf(s.grafana)
	// OpenShift and cert-manager make a certificate's Secret from an annotation on the Service or the Ingress, so those can't wait for it.
	if in.podLacks != nil {
		return result, cmp.Or(r.apply(ctx, s, objects.Service), r.applyOrDelete(ctx, s, objectID{ingressKind, names.Ingress}, objects.Ingress), in.podLacks)
	}
	if result.admin, err = r.reconcileCredentials(ctx, s, in.Inputs); err != nil {
		return result, err
	}
	if result.storage, err = r.reconcileStorage(ctx, s); err != nil {
		return result, err
	}

	plugins := r.planPlugins(ctx, s)
	if plugins.RequeueAfter > 0 {
		result.pluginsChangeAt = s.now.Add(plugins.RequeueAfter)
	}
	if plugins.Settling {
		return result, fault.New(api.ReasonProgressing, "gathering the plugins that resources ask for")
	}

	in.Plugins, in.Salt, in.Stopped = plugins.Plugins, s.live.credentials.Salt(), result.storage.stopPod
	if objects, err = workload.Build(s.grafana, in.Inputs); err != nil {
		return result, err
	}
	if err := r.applyRequired(ctx, s, objects); err != nil {
		return result, err
	}
	result.applied = true
	if replicas := workload.Replicas(s.live.deployment); replicas > 1 && workload.OnSQLite(s.grafana, in.Inputs) {
		result.storage.StorageCondition = workload.ReplicasOnSQLite(replicas)
	}

	if objects.GossipPostponed && workload.Replicas(s.live.deployment) > 1 {
		result.notes = []string{"each replica sends every notification until the Deployment next changes; to end that now, " +
			"set unified_alerting.ha_peers to " + names.Alerting + ":9094, which restarts the pods"}
	}
	result.othersService, err = r.ensureAlertingService(ctx, s, objects.AlertingService)
	err = cmp.Or(err,
		r.applyOrDelete(ctx, s, objectID{ingressKind, names.Ingress}, objects.Ingress),
		r.reconcileOptional(ctx, s, objectID{workload.HTTPRoute, names.HTTPRoute}, objects.HTTPRoute,
			"spec.httpRoute needs the Gateway API's HTTPRoute CRD, which this cluster lacks"),
		r.reconcileOptional(ctx, s, objectID{workload.Route, names.Route}, objects.Route,
			"spec.route needs OpenShift's Route API, which this cluster lacks; use spec.ingress or spec.httpRoute"),
	)
	for _, layer := range in.layers {
		err = cmp.Or(err, layer.ContestedError())
	}
	return result, err
}

// applyRequired applies the objects that every managed Grafana has.
func (r *Reconciler) applyRequired(ctx context.Context, s *scope, objects workload.Objects) error {
	if err := r.clearRollingUpdate(ctx, s, objects.Deployment); err != nil {
		return err
	}
	// The Deployment is last, so that a new pod finds its config.
	for _, want := range []*unstructured.Unstructured{objects.ServiceAccount, objects.Service, objects.INI, objects.Deployment} {
		if err := r.apply(ctx, s, want); err != nil {
			return err
		}
	}
	return nil
}

// clearRollingUpdate prepares a Deployment for the strategy Recreate. No field manager owns the rollingUpdate
// parameters that the API server filled in, so an apply would leave them beside Recreate and be refused.
func (r *Reconciler) clearRollingUpdate(ctx context.Context, s *scope, want *unstructured.Unstructured) error {
	live := s.live.deployment
	strategy, _, _ := unstructured.NestedString(want.Object, "spec", "strategy", "type")
	if live == nil || live.Spec.Strategy.RollingUpdate == nil || strategy != string(appsv1.RecreateDeploymentStrategyType) {
		return nil
	}
	patch := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}`))
	return r.write(s, "the strategy of Deployment "+live.Name, live.UID, func() error { return r.Cluster.Client.Patch(ctx, live.DeepCopy(), patch) })
}
