package fit

import (
	"slices"

	"github.com/gpurerun/gpu-rerun/internal/kube/state"
)

// storage indexes volumes, when a pod first needs it.
type storage struct {
	volumes map[string]*state.Volume
	claims  map[objectName]*state.VolumeClaim
}

func (v *View) indexStorage() {
	all := &v.cluster.Storage
	v.storage = storage{map[string]*state.Volume{}, map[objectName]*state.VolumeClaim{}}
	for i := range all.Volumes {
		v.storage.volumes[all.Volumes[i].Name] = &all.Volumes[i]
	}
	for i := range all.Claims {
		v.storage.claims[objectName{all.Claims[i].Namespace, all.Claims[i].Name}] = &all.Claims[i]
	}
}

func volumeClaimsOf(pod *state.Pod) []string {
	if pod.Detail == nil {
		return nil
	}
	var names []string
	for _, volume := range pod.Detail.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		} else if volume.Ephemeral != nil {
			names = append(names, pod.Name+"-"+volume.Name)
		}
	}
	return names
}

// addVolumes ties the pod to its bound volumes. One that is not bound yet is made where the pod lands.
func (v *View) addVolumes(d *demand) {
	for _, name := range volumeClaimsOf(d.pod) {
		if v.storage.claims == nil {
			v.indexStorage()
		}
		claim := v.storage.claims[objectName{d.pod.Namespace, name}]
		if claim == nil || claim.Volume != "" && v.storage.volumes[claim.Volume] == nil {
			d.skip("volumes that could not be read")
			continue
		}
		if claim.OnePod {
			d.soleVolumes = append(d.soleVolumes, name)
		}
		if volume := v.storage.volumes[claim.Volume]; volume != nil {
			for _, selector := range volume.Reach {
				d.ties = append(d.ties, tieTo(selector, outOfReach))
			}
		}
	}
}

// LacksVolumes reports whether a volume that could not be read may keep the pod off any node.
func (v *View) LacksVolumes(pod *state.Pod) bool {
	d := &demand{pod: pod}
	v.addVolumes(d)
	return len(d.unmodelled) > 0
}

// usesAny reports whether a pod mounts one of these claims.
func usesAny(pod *state.Pod, claims []string) bool {
	return slices.ContainsFunc(volumeClaimsOf(pod), func(name string) bool { return slices.Contains(claims, name) })
}

// holdsSoleVolume reports whether a pod of this world has a volume that only one pod may use.
func (w *world) holdsSoleVolume(d *demand) bool {
	return len(d.soleVolumes) > 0 && slices.ContainsFunc(w.view.holdersIn(d.pod.Namespace), func(h holder) bool {
		return h.pod.Node != "" && usesAny(h.pod, d.soleVolumes) && w.keeps(h)
	})
}
