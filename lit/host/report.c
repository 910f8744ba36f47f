// POLYGUARD_REPORT names a folder for one JSON file on each function.
//
// RUN: rm -rf %t && mkdir %t
// RUN: env POLYGUARD_REPORT=%t %clang -O2 -g -c %s -o %t.o
// RUN: cat %t/*.json | FileCheck %s
// RUN: env POLYGUARD_REPORT=%t/missing %clang -O2 -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: left a function as it is: POLYGUARD_REPORT: No such file or directory

// Each point depends on its left and upper neighbours, and all other dependences follow from those.
// CHECK: "name":"sums"
// CHECK-SAME: "loops":[{"file":"{{[^"]*}}report.c","line":[[#@LINE+5]],"column":3}
// CHECK-SAME: "axes":["i","j"],"sizes":[]
// CHECK-SAME: "points":[{"at":[1,1],"tile":{{[0-9a-z]+}}},{"at":[1,2],
// CHECK-SAME: "dependences":{{\[\[}}0,1],[0,24],[1,2],[1,25],
void sums(float table[100][100]) {
  for (int i = 1; i < 100; i++)
    for (int j = 1; j < 100; j++)
      table[i][j] += table[i - 1][j] + table[i][j - 1];
}
