package option

import (
	"errors"
	"fmt"
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

func checkKey(text, example string) error {
	if len(validation.IsQualifiedName(text)) > 0 {
		return fmt.Errorf("is not a Kubernetes name; use one such as %s", example)
	}
	return nil
}

func appendKey(into *[]string, text, example string) error {
	*into = append(*into, text)
	return checkKey(text, example)
}

func setSameDomain(v *Values, text string) error {
	v.SameDomain = text
	return checkKey(text, corev1.LabelHostname)
}

func addNamespace(v *Values, text string) error {
	if len(validation.IsDNS1123Label(text)) > 0 {
		return errors.New("is not a namespace's name; use at most 63 lower-case letters, digits and hyphens")
	}
	v.Namespaces = append(v.Namespaces, text)
	return nil
}

// narrowSelector adds text's requirements to a selector that may be nil.
func narrowSelector(into *labels.Selector, text string) error {
	requirements, err := labels.ParseToRequirements(text)
	if err != nil {
		return errors.New("is not a label selector; use one such as app=e2e or 'tier in (a,b),!canary'")
	}
	if *into == nil {
		*into = labels.NewSelector()
	}
	*into = (*into).Add(requirements...)
	return nil
}

func addIgnoredPods(v *Values, text string) error {
	var selector labels.Selector
	err := narrowSelector(&selector, text)
	v.IgnorePods = append(v.IgnorePods, selector)
	return err
}

func addRequest(v *Values, text string) error {
	name, amount, _ := strings.Cut(text, "=")
	name = strings.TrimSpace(name)
	quantity, err := resource.ParseQuantity(strings.TrimSpace(amount))
	if err != nil || quantity.Sign() < 0 || checkKey(name, "") != nil {
		return errors.New("is not a request; use name=amount, such as cpu=4 or memory=32Gi")
	}
	// A misspelt name would otherwise read as a resource that no node has.
	if !strings.Contains(name, "/") && !strings.HasPrefix(name, corev1.ResourceHugePagesPrefix) {
		var standard corev1.ResourceName
		if oneOf(&standard, name, corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage) != nil {
			return errors.New("names no resource; use cpu, memory, ephemeral-storage, hugepages-SIZE or vendor.example/name")
		}
	}
	if v.Requests == nil {
		v.Requests = corev1.ResourceList{}
	}
	v.Requests[corev1.ResourceName(name)] = quantity
	return nil
}

func addToleration(v *Values, text string) error {
	taint, effect, hasEffect := strings.Cut(text, ":")
	key, value, hasValue := strings.Cut(taint, "=")
	toleration := corev1.Toleration{Key: key, Value: value, Operator: corev1.TolerationOpExists}
	if hasValue {
		toleration.Operator = corev1.TolerationOpEqual
	}
	effects := []corev1.TaintEffect{corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute}
	if checkKey(key, "") != nil || len(validation.IsValidLabelValue(value)) > 0 || hasEffect && oneOf(&toleration.Effect, effect, effects...) != nil {
		return fmt.Errorf("is not a toleration; use key[=value][:effect], where effect is %s", Alternatives(effects))
	}
	v.Tolerations = append(v.Tolerations, toleration)
	return nil
}

func setPriority(v *Values, text string) error {
	var priority int
	err := whole(&priority, text, math.MinInt32, math.MaxInt32)
	v.Priority = new(int32(priority))
	return err
}
