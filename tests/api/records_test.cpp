// A host's own structs as records.
#include "api/helpers.hpp"

#include <array>
#include <cstddef>

namespace bridle {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Particle {
  std::uint8_t age;
  std::array<float, 3> pos;
  std::int16_t tag;  // The kernels' record does not have it.
  double mass;

  bool operator==(const Particle&) const = default;
};

const std::vector<Member> members{{"age", offsetof(Particle, age), DataType::u8},
                                  {"pos", offsetof(Particle, pos), DataType::f32, {3}},
                                  {"tag", offsetof(Particle, tag), DataType::i16},
                                  {"mass", offsetof(Particle, mass), DataType::f64}};

const std::string record = "struct P { mass: f64, pos: vec3, age: u8 }\n";
const std::string ageing = record + "let p = inout(P)\nfn element(i) { p[i].age += 1; p[i].pos.y += 0.5 }";
const std::string reversing =
    record + "let p = input(P)\nlet o = output(P)\nfn element(i) { o[i] = p[len(p) - 1 - i] }";

// Enough of them to be copied in many shares.
std::vector<Particle> particles(int count = 50'001) {
  std::vector<Particle> all(count);
  for (int k = 0; k < count; ++k) {
    const auto x = static_cast<float>(k);
    all[k] = {static_cast<std::uint8_t>(k), {x, -x, 2 * x}, static_cast<std::int16_t>(k % 999), k / 3.0};
  }
  return all;
}

TEST(Records, AnInoutIsUpdatedWhereItLies) {
  std::vector<Particle> expected = particles();
  for (Particle& particle : expected) {
    particle.age += particle.age < 255 ? 1 : 0;
    particle.pos[1] += 0.5F;
  }
  Runtime runtime;
  const Kernel kernel = runtime.compile(ageing);
  for (const char* device : {"interp", "cpu", "gpu"}) {
    std::vector<Particle> p = particles();
    EXPECT_TRUE(runtime.run(kernel, Arguments().output("p", p, members), {device, 3}).results.empty());
    EXPECT_TRUE(p == expected) << device;
  }
}

TEST(Records, AnInoutAmongTheInputsIsLeftAlone) {
  Runtime runtime;
  const Kernel kernel = runtime.compile(ageing);
  std::vector<Particle> p = particles(2);
  const Report report = runtime.run(kernel, Arguments().input("p", p, members));
  EXPECT_THAT(values_of<std::uint8_t>(report["p.age"]), ElementsAre(1, 2));
  EXPECT_THAT(values_of<float>(report["p.pos"]), ElementsAre(0, 0.5, 0, 1, -0.5, 2));
  EXPECT_EQ(report["p.pos"].shape(), (Shape{2, 3}));

  std::vector<Particle> next(2);
  runtime.run(kernel, Arguments().input("p", p, members).output("p", next, members));
  EXPECT_EQ(next[1], (Particle{2, {1, -0.5, 2}, 0, 1 / 3.0}));
  EXPECT_EQ(p, particles(2));
}

TEST(Records, MayBeBothInputAndOutput) {
  const std::vector<Particle> before = particles();
  std::vector<Particle> expected(before.rbegin(), before.rend());
  for (std::size_t k = 0; k < before.size(); ++k) expected[k].tag = before[k].tag;
  Runtime runtime;
  const Kernel kernel = runtime.compile(reversing);
  for (const char* device : {"interp", "cpu", "gpu"}) {
    std::vector<Particle> p = before;
    runtime.run(kernel, Arguments().input("p", p, members).output("o", p, members), {device, 3});
    EXPECT_TRUE(p == expected) << device;
  }
}

TEST(Records, NameWhatIsWrongWithTheirFields) {
  std::vector<Particle> p = particles(4);
  const auto refusal = [&](const auto& change) {
    Arguments arguments = Arguments().input("p", p, members).output("o", p, members);
    change(arguments);
    return refusal_of(reversing, arguments);
  };
  EXPECT_THAT(refusal([](Arguments& a) { a.inputs.erase("p.pos"); }), HasSubstr("needs `p.pos`"));
  EXPECT_THAT(refusal([](Arguments& a) { a.outputs.erase("o.mass"); }), HasSubstr("none for `o.mass`"));
  EXPECT_THAT(refusal([](Arguments& a) { a.outputs.erase("o.age"); }), HasSubstr("none for `o.age`"));
  EXPECT_THAT(refusal([](Arguments& a) { a.inputs["p"] = a.inputs["p.age"]; }), HasSubstr("field by field"));
  EXPECT_THAT(refusal([](Arguments& a) { a.inputs["o.age"] = a.inputs["p.age"]; }),
              HasSubstr("the output `o` cannot be given among the inputs"));
  EXPECT_THAT(refusal([](Arguments& a) { a.inputs["p.pos"].shape[1] = 2; }), HasSubstr("ends in 3"));
  EXPECT_THAT(refusal([](Arguments& a) { a.inputs["p.pos"].shape[0] = 3; }),
              HasSubstr("`p.pos` has the shape 3x3, but the rest of `p` makes that 4x3"));
  EXPECT_THAT(refusal([&](Arguments& a) { a.outputs["o.age"].data = &p[0].pos[2]; }),
              HasSubstr("the output `o.age` overlaps the output `o.pos`"));
}

}  // namespace
}  // namespace bridle
