package kube

import (
	"bytes"
	"context"
	"errors"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// configMapReader reads ConfigMaps through buffers that it reuses, and leaves other kinds to Reader.
// The usual client allocates three times a ConfigMap's size before it decodes it. Collecting that garbage
// adds about a sixth to the operator's CPU time in the benchmark's scenario "large".
type configMapReader struct {
	client.Reader
	core rest.Interface
}

// protobufPrefix starts every reply in Kubernetes' protobuf encoding. A runtime.Unknown with the object follows it.
const protobufPrefix = "k8s\x00"

type replyBuffers struct {
	reply    bytes.Buffer
	envelope runtime.Unknown
}

var replyPool = sync.Pool{New: func() any { return new(replyBuffers) }}

func (r configMapReader) Get(ctx context.Context, name client.ObjectKey, into client.Object, options ...client.GetOption) error {
	configMap, ok := into.(*corev1.ConfigMap)
	if !ok {
		return r.Reader.Get(ctx, name, into, options...)
	}
	stream, err := r.core.Get().SetHeader("Accept", runtime.ContentTypeProtobuf).Namespace(name.Namespace).Resource("configmaps").Name(name.Name).
		VersionedParams(new(client.GetOptions).ApplyOptions(options).AsGetOptions(), scheme.ParameterCodec).Stream(ctx)
	if err != nil {
		return err
	}
	b := replyPool.Get().(*replyBuffers)
	defer replyPool.Put(b)
	b.reply.Reset()
	b.envelope.Raw = b.envelope.Raw[:0]
	_, err = b.reply.ReadFrom(stream)
	if err = errors.Join(err, stream.Close()); err != nil {
		return err
	}
	if err := b.envelope.Unmarshal(bytes.TrimPrefix(b.reply.Bytes(), []byte(protobufPrefix))); err != nil {
		return err
	}
	return configMap.Unmarshal(b.envelope.Raw)
}
