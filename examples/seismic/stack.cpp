// Adds up the shots' images, in which reflectors agree and noise does not, and prints the sum as a PGM
// picture.
#include <cmath>
#include <map>

#include "examples/seismic/survey.hpp"

namespace seismic {
namespace {

/// In the order of the shots, so that rounding does not depend on how the shell sorted the files.
Panel sum_of(const std::map<int, Panel>& images) {
  Panel sum = empty_image();
  for (const auto& [shot, image] : images) {
    for (std::size_t index = 0; index < sum.values.size(); ++index) sum.values[index] += image.values[index];
  }
  return sum;
}

/// Deep points are seen by more pairs of shot and receiver, and would outshine the shallow ones.
void balance(Panel& section) {
  for (int column = 0; column < section_columns; ++column) {
    for (int depth = 0; depth < section_depths; ++depth)
      section.trace(column)[depth] /= static_cast<float>(depth + 20);
  }
}

void print_picture(const Panel& section) {
  float brightest = 1e-30F;
  for (const float value : section.values) brightest = std::max(brightest, std::abs(value));
  std::printf("P5\n%d %d\n255\n", section_columns, section_depths);
  for (int depth = 0; depth < section_depths; ++depth) {
    for (int column = 0; column < section_columns; ++column)
      std::putchar(
          std::clamp(128 + static_cast<int>(180 * section.trace(column)[depth] / brightest), 0, 255));
  }
  if (std::fflush(stdout) != 0) fail("cannot write the picture");
}

}  // namespace
}  // namespace seismic

int main(int count, char** words) {
  using namespace seismic;
  if (count < 2) fail("usage: stack IMAGE... > PICTURE.pgm");
  std::map<int, Panel> images;
  for (int word = 1; word < count; ++word) {
    Panel image = empty_image();
    image.load(words[word]);
    images[image.shot] = image;
  }
  Panel section = sum_of(images);
  balance(section);
  print_picture(section);
}
