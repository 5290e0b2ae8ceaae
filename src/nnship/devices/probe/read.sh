# Prints what a board is, in sections. It changes nothing. The caller sets $prefix.
exec 3>&2 2>/dev/null
section() { printf '\n@@ %s\n' "$1"; }
present() { for file; do [ -e "$file" ] && echo "$file"; done; }
show() { for file; do line=; read -r line <"$file"; [ "$line" ] && echo "$file $line"; done; }
runtime() {
    [ -e $2 ] || return
    folders="/usr/lib/$3 /lib/$3 /usr/lib64 /lib64 /usr/lib /lib /usr/local/lib"
    section libc-$1
    for folder in $folders; do [ -e $folder/libc.so.6 ] && $2 $folder/libc.so.6 && break; done
    section libraries-$1
    for folder in $folders; do present $folder/libstdc++.so.6*; done
    # A vendor's GPU driver often has a folder of its own, which the loader's settings name.
    for file in /etc/ld.so.conf /etc/ld.so.conf.d/*.conf; do
        while read -r folder _ || [ "$folder" ]; do
            case " $folders " in *" ${folder%/} "*) ;; *) case $folder in /*) folders="$folders $folder" ;; esac ;; esac
        done <$file
    done
    for folder in $folders; do present $folder/libOpenCL.so*; done
    search="$search $folders"
}
# Android's shell has no home, and may run programs only from this folder.
[ -e /system/bin/linker64 ] && [ -z "${HOME%/}" ] && HOME=/data/local/tmp
case $prefix in /*) ;; *) prefix=${HOME%/}/$prefix ;; esac
section prefix; printf %s "$prefix"
section shell; dd if=/proc/$$/exe bs=64 count=1
section auxv; cat /proc/$$/auxv
section system; cat /proc/cpuinfo /proc/meminfo /etc/os-release
section mounts; cat /proc/mounts
section values
tree=/proc/device-tree
show /proc/sys/kernel/osrelease $tree/model $tree/compatible /sys/devices/system/cpu/cpu*/cpufreq/cpuinfo_max_freq
section loaders; present /lib/ld-musl-* /system/bin/linker*
section android; [ -e /system/bin/linker64 ] && getprop ro.build.version.sdk
search=
runtime arm64 /lib/ld-linux-aarch64.so.1 aarch64-linux-gnu
runtime armhf /lib/ld-linux-armhf.so.3 arm-linux-gnueabihf
section python; python3 -V </dev/null
section gpu-modules; show /sys/module/*mali*/version /sys/module/*kbase/version
section gpu-nodes
for node in /dev/mali* /dev/dri/renderD*; do
    [ -e $node ] && if [ -r $node ] && [ -w $node ]; then echo "yes $node"; else echo "no $node"; fi
done
section icds
for icd in /etc/OpenCL/vendors/*.icd; do
    [ -e "$icd" ] || continue
    name= size=
    read -r name <"$icd"
    for folder in "" $search; do [ -f "$folder/$name" ] && size=$(wc -c <"$folder/$name") && break; done
    printf '%s\t%s\t%s\n' "$icd" "$name" $size
done
section vendor-opencl
for folder in $search; do present $folder/libmali.so* $folder/libMali.so*; done
section no-shm; [ -w /dev/shm ] || echo yes
section missing; for tool in tar sha256sum gzip clinfo; do command -v $tool >/dev/null || echo $tool; done
until [ -d "$prefix/" ]; do prefix=${prefix%/*}; done
cd -P "$prefix/"
section place; pwd
section space; df -Pk .
exec 2>&3
