apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
# Change nothing of the machine's.
protectKernelDefaults: true
makeIPTablesUtilChains: false
oomScoreAdj: 0
cgroupsPerQOS: false
enforceNodeAllocatable: []
# Whatever the machine is short of, refuse no pod, evict none, and delete no image.
failSwapOn: false
localStorageCapacityIsolation: false
evictionHard: {memory.available: 0%}
imageGCHighThresholdPercent: 100
# Nothing uses DNS, or calls the kubelet's own API.
resolvConf: ""
enableServer: false
authentication: {webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
