#include "widgets/viewport/gl_canvas.h"

#include <backends/imgui_impl_opengl3.h>
#include <imgui.h>
#include <unistd.h>

#include <QFile>
#include <QMouseEvent>
#include <QOffscreenSurface>
#include <QOpenGLContext>
#include <QOpenGLExtraFunctions>
#include <QOpenGLFramebufferObject>
#include <QOpenGLTexture>
#include <QPainter>
#include <map>
#include <thread>

#include "widgets/pictures.h"
#include "widgets/theme.h"

namespace flowcurve::studio {
namespace {

/// Latin, Greek, punctuation and the minus sign.
constexpr std::array<ImWchar, 9> kGlyphs{0x20, 0x17f, 0x391, 0x3c9, 0x2010, 0x2026, 0x2212, 0x2212, 0};

ImVec4 vector_of(const QColor& colour) { return {colour.redF(), colour.greenF(), colour.blueF(), colour.alphaF()}; }

void follow_palette(const QPalette& palette) {
  ImGuiStyle& style = ImGui::GetStyle();
  style.FrameRounding = style.GrabRounding = style.WindowRounding = 5;
  const auto set = [&](std::initializer_list<ImGuiCol> slots_to_set, QPalette::ColorRole role, float opacity = 1) {
    for (const ImGuiCol slot : slots_to_set) {
      style.Colors[slot] = vector_of(palette.color(role));
      style.Colors[slot].w = opacity;
    }
  };
  set({ImGuiCol_Text}, QPalette::Text);
  set({ImGuiCol_TextDisabled}, QPalette::Dark);
  set({ImGuiCol_WindowBg, ImGuiCol_PopupBg}, QPalette::Button);
  set({ImGuiCol_Border, ImGuiCol_FrameBgHovered, ImGuiCol_FrameBgActive}, QPalette::Mid);
  set({ImGuiCol_FrameBg}, QPalette::Midlight);
  set({ImGuiCol_SliderGrab, ImGuiCol_SliderGrabActive}, QPalette::Highlight, 0.6F);
}

}  // namespace

struct GlCanvas::Gl {
  using Textures = std::map<std::pair<std::shared_ptr<const Pixels>, std::int64_t>, std::unique_ptr<QOpenGLTexture>>;

  QOffscreenSurface surface;
  QOpenGLContext context;
  ImGuiContext* imgui = nullptr;
  std::unique_ptr<QOpenGLFramebufferObject> target;
  GLsync fence = nullptr;  ///< Of the frame that is being rendered.
  QByteArray font;
  double density = 0;
  Textures textures;
  Textures older_textures;

  Gl() {
    // A software renderer starts its threads with the first context, and they keep the priority of who made it.
    std::jthread([] {
      std::ignore = nice(3);
      QOpenGLContext().create();
    }).join();
    surface.create();
    if (!context.create() || context.format().version() < std::pair(3, 2) || !context.makeCurrent(&surface)) return;
    imgui = ImGui::CreateContext();
    ImGui::SetCurrentContext(imgui);
    ImGui::GetIO().IniFilename = nullptr;
    ImGui_ImplOpenGL3_Init();
    QFile file(":/overlay.otf");
    file.open(QIODevice::ReadOnly);
    font = file.readAll();
  }

  ~Gl() {
    if (!enter()) return;
    ImGui_ImplOpenGL3_Shutdown();
    ImGui::DestroyContext(imgui);
  }

  bool enter() {
    ImGui::SetCurrentContext(imgui);
    return imgui && context.makeCurrent(&surface);
  }

  void load_font(double new_density, double pixel_height) {
    density = new_density;
    ImFontConfig config;
    config.FontDataOwnedByAtlas = false;
    ImGuiIO& io = ImGui::GetIO();
    io.Fonts->Clear();
    io.Fonts->AddFontFromMemoryTTF(font.data(), static_cast<int>(font.size()), std::round(pixel_height * density),
                                   &config, kGlyphs.data());
    io.FontGlobalScale = static_cast<float>(1 / density);
    io.DisplayFramebufferScale = ImVec2(density, density);
    // The next frame makes them again, with the new font.
    ImGui_ImplOpenGL3_DestroyDeviceObjects();
  }
};

GlCanvas::GlCanvas(QWidget* parent) : QWidget(parent) {
  setAttribute(Qt::WA_OpaquePaintEvent);
  setMouseTracking(true);
  ticker_.setInterval(2);
  ticker_.callOnTimeout(this, &GlCanvas::tick);
}

GlCanvas::~GlCanvas() = default;

void GlCanvas::refresh() {
  outdated_ = true;
  if (!ticker_.isActive()) ticker_.start();
}

void* GlCanvas::texture(const std::shared_ptr<const Pixels>& pictures, std::int64_t index) {
  const std::pair key(pictures, index);
  gl_->textures.insert(gl_->older_textures.extract(key));
  auto& texture = gl_->textures[key];
  if (!texture) {
    texture = std::make_unique<QOpenGLTexture>(image_of(*pictures, index), QOpenGLTexture::DontGenerateMipMaps);
    texture->setMinMagFilters(QOpenGLTexture::Linear, QOpenGLTexture::Nearest);
    texture->setWrapMode(QOpenGLTexture::ClampToEdge);
  }
  return reinterpret_cast<void*>(std::uintptr_t{texture->textureId()});  // NOLINT(performance-no-int-to-ptr)
}

bool GlCanvas::overlay_takes(const QMouseEvent& event) {
  mouse_ = event.position();
  pressed_ = event.buttons() & Qt::LeftButton;
  refresh();
  // ImGui reads the buttons once a frame, so a quick click needs a frame of its own.
  return event.type() != QEvent::MouseMove && compose() && ImGui::GetIO().WantCaptureMouse;
}

bool GlCanvas::compose() {
  if (!gl_) gl_ = std::make_unique<Gl>();
  if (!gl_->enter()) return false;
  const double density = devicePixelRatioF();
  if (density != gl_->density) gl_->load_font(density, fontMetrics().height());
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = ImVec2(width(), height());
  io.MousePos = mouse_ ? ImVec2(mouse_->x(), mouse_->y()) : ImVec2(-FLT_MAX, -FLT_MAX);
  io.MouseDown[0] = pressed_;
  follow_palette(palette());
  gl_->older_textures = std::exchange(gl_->textures, {});
  ImGui_ImplOpenGL3_NewFrame();
  ImGui::NewFrame();
  draw();
  ImGui::Render();
  gl_->older_textures.clear();
  return true;
}

QSize GlCanvas::device_size() const { return (QSizeF(size()) * devicePixelRatioF()).toSize(); }

void GlCanvas::submit() {
  outdated_ = false;
  if (!compose()) return;
  if (!gl_->target || gl_->target->size() != device_size())
    gl_->target = std::make_unique<QOpenGLFramebufferObject>(device_size());
  const ImVec4 ground = vector_of(palette().color(QPalette::Base));
  QOpenGLExtraFunctions& gl = *gl_->context.extraFunctions();
  gl_->target->bind();
  gl.glClearColor(ground.x, ground.y, ground.z, 1);
  gl.glClear(GL_COLOR_BUFFER_BIT);
  ImGui_ImplOpenGL3_RenderDrawData(ImGui::GetDrawData());
  gl.glDeleteSync(std::exchange(gl_->fence, gl.glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0)));
  gl.glFlush();
}

void GlCanvas::collect(bool wait) {
  if (!rendering() || !gl_->enter()) return;
  QOpenGLExtraFunctions& gl = *gl_->context.extraFunctions();
  if (!wait && gl.glClientWaitSync(gl_->fence, 0, 0) == GL_TIMEOUT_EXPIRED) return;
  gl.glDeleteSync(std::exchange(gl_->fence, nullptr));
  const QSize size = gl_->target->size();
  if (picture_.size() != size) picture_ = QImage(size, QImage::Format_RGB32);
  gl_->target->bind();
  gl.glReadPixels(0, 0, size.width(), size.height(), GL_BGRA, GL_UNSIGNED_BYTE, picture_.bits());
  picture_.mirror();
  picture_.setDevicePixelRatio(gl_->density);
  update();
}

bool GlCanvas::rendering() const { return gl_ && gl_->fence; }

void GlCanvas::tick() {
  if (rendering()) return collect(false);
  if (outdated_ && isVisible()) return submit();
  ticker_.stop();
}

void GlCanvas::finish() {
  if (outdated_ || picture_.size() != device_size()) submit();
  collect(true);
}

void GlCanvas::paintEvent(QPaintEvent* /*event*/) {
  if (picture_.size() != device_size()) finish();
  if (outdated_) refresh();
  QPainter painter(this);
  if (!picture_.isNull()) {
    painter.drawImage(0, 0, picture_);
  } else {
    painter.fillRect(rect(), palette().base());
    painter.drawText(rect(), Qt::AlignCenter, tr("The samples cannot be shown: this display has no OpenGL 3.2."));
  }
  draw_focus(painter, *this);
}

void GlCanvas::leaveEvent(QEvent* /*event*/) {
  mouse_.reset();
  refresh();
}

void GlCanvas::changeEvent(QEvent* event) {
  if (event->type() == QEvent::PaletteChange) refresh();
}

}  // namespace flowcurve::studio
