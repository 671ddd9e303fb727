#!/bin/sh
# Packs FOLDER/root, where kwatch has been installed with PREFIX=/usr.
#
#     packaging/make-deb.sh FOLDER VERSION OUTPUT_FOLDER
set -eu
umask 022
version=$2
output=$(realpath "$3")
cd "$1"

# The workloads keep their debug information, so that their findings name a source line.
strip --strip-unneeded -R .comment root/usr/bin/kwatch root/usr/lib/libkwatch.so
gzip -9n root/usr/share/man/man1/kwatch.1

mkdir debian root/DEBIAN
touch debian/control # dpkg-shlibdeps wants to be in a source package
depends=$(dpkg-shlibdeps -O root/usr/bin/kwatch root/usr/lib/libkwatch.so \
    root/usr/libexec/kwatch/workload)

(cd root && find usr -type f -exec md5sum {} + | sort -k 2) >root/DEBIAN/md5sums
echo "activate-noawait ldconfig" >root/DEBIAN/triggers
cat >root/DEBIAN/control <<END
Package: kwatch
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: The kwatch authors
Installed-Size: $(du -sk root/usr | cut -f 1)
Depends: ${depends#shlibs:Depends=}
Recommends: libunwind8, ocl-icd-libopencl1
Suggests: pocl-opencl-icd
Built-Using: $(dpkg-query -W -f '${source:Package} (= ${source:Version})\n' libzstd-dev | head -n 1)
Section: devel
Priority: optional
Description: finds out why GPU kernels run slowly or erratically
 kwatch times every CUDA and OpenCL launch of an unmodified program, finds
 jitter, step changes and outliers, and names their cause.
END

chmod -R u=rwX,go=rX,ug-s root
dpkg-deb --root-owner-group -Zxz --build root "$output"
